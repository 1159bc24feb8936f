// What one agent program needs from a lane, as read from a data file.
#pragma once

#include <map>

#include "broker/rules.hpp"
#include "common/sys/environment.hpp"

namespace lanekeep::agents {

inline constexpr int kPresetVersion = 1;

using Files = std::map<std::string, std::string>;  // By their paths below HOME.

struct Preset {
  std::string agent;
  std::vector<broker::Secret> keys;  // For each `url_env`, the first that the operator has is used.
  Environment variables;
  Files first_run;          // Written where absent. ${NAME} stands for a placeholder or a base URL.
  Files every_run;          // The same, but written afresh at each start.
  Files without_web_tools;  // What switches those off. It goes before what the two above have for the file.
  std::string folder;       // The agent's settings, below HOME.
  Environment moved_by;     // A variable that moves that folder on the host, and the path below its value.
  Strings instructions;     // In that folder. The first that exists goes, with the brief, into the last.
  Strings bring;            // Files and folders in it, whose Markdown is copied.
};

// An error starts with FILE:LINE:COLUMN.
Result<Preset> parse_preset(std::string_view bytes, const std::string& file_name);

// Whether the text is meant as a preset and not as a policy.
bool is_preset(std::string_view bytes);

// What the preset gives a lane, a line each.
Strings grants(const Preset& preset);

}  // namespace lanekeep::agents
