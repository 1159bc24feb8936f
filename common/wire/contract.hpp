// What was applied to a lane and probed. Never what was merely asked for.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "common/sys/result.hpp"

namespace lanekeep::wire {

enum class Status { kEnforced, kPartial, kOff };

struct Protection {
  std::string name;  // "files", "git", "network", ...
  Status status = Status::kOff;
  std::string by;      // The mechanism: "mount namespace, Landlock ABI 6".
  std::string detail;  // What holds; for partial and off, what is missing.
};

using Contract = std::vector<Protection>;

std::string_view to_text(Status status);

// One aligned line a protection, safe for a terminal.
std::string describe(const Contract& contract);

// {"files": {"status": "enforced", "by": "...", "detail": "..."}, ...}
nlohmann::ordered_json encode(const Contract& contract);
std::string to_json_line(const Contract& contract);
Result<Contract> decode_contract(const nlohmann::ordered_json& json);

}  // namespace lanekeep::wire
