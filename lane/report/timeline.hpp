// The audit log as a report's timeline.
#pragma once

#include <optional>

#include "lane/record/history.hpp"
#include "lane/report/account.hpp"

namespace lanekeep::report {

// An audit event as a row; nothing for one that the timeline leaves out.
std::optional<Row> timeline_row(const record::Logged& logged);

}  // namespace lanekeep::report
