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

// A line with its label in a column of its own.
std::string labelled(std::string_view label, std::string_view text);

// A verdict's words, which scripts match and which therefore stay in JSON, as a person would put them.
std::string in_plain_words(std::string text);

// The result of `next_steps`, as lines.
Lines next_lines(const registry::Lane& lane, const Strings& steps);

Lines opening_lines(const registry::Lane& lane, const wire::Contract& contract);

// Each list is cut after `most` entries.
Result<Lines> closing_lines(const registry::Lane& lane, const nlohmann::ordered_json& manifest,
                            std::size_t most);

}  // namespace lanekeep::report
