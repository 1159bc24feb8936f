// A lane's entry in the registry, as `lane list` and `lane show` give it under --json.
#pragma once

#include "common/sys/quote.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::cli {

// By hand, because the library takes longer over ten thousand lanes than all the rest of `lane list`.
inline std::string entry_as_json(const registry::Lane& lane) {
  Strings owned;
  for (const auto& glob : lane.owned) owned.push_back(json_quote(glob));
  return concat("{\"lane\":", json_quote(lane.name), ",\"state\":\"", to_text(lane.state), "\",\"place\":\"",
                to_text(lane.place), "\",\"worktree\":", json_quote(lane.worktree), ",\"owned\":[",
                join(owned, ","), "],\"started\":", json_quote(lane.started),
                ",\"ended\":", json_quote(lane.ended), ",\"run_dir\":", json_quote(lane.run_folder),
                ",\"note\":", json_quote(lane.note), ",\"disk\":", lane.disk ? concat(*lane.disk) : "null",
                '}');
}

}  // namespace lanekeep::cli
