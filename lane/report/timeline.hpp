#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "lane/report/account.hpp"

namespace lanekeep::report {

// An audit event as a row; nothing for one that the timeline leaves out. Throws on a mistyped field.
std::optional<Row> timeline_row(const nlohmann::ordered_json& event);

}  // namespace lanekeep::report
