// What `lane` says before and after a command. The closing lines are made from the manifest alone, so
// `lane show` says later what `lane run` said then.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/host/notice.hpp"
#include "common/wire/contract.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::report {

using Line = Notice;
using Lines = std::vector<Line>;

Lines opening_lines(const registry::Lane& lane, const wire::Contract& contract);

// Each list is cut after `most` entries.
Result<Lines> closing_lines(const registry::Lane& lane, const nlohmann::ordered_json& manifest,
                            std::size_t most);

}  // namespace lanekeep::report
