// One line of `lane doctor`.
#pragma once

#include <string>

namespace lanekeep {

// A problem stops a lane: one in place or, where there are none, one in a VM. A note costs only some
// protection, some speed, or the other kind of lane.
enum class Grade { kOk, kNote, kProblem };

struct Diagnosis {
  std::string name;
  Grade grade = Grade::kOk;
  std::string detail;
  std::string fix;
};

// An error's message gives its fix after a semicolon, if it has one.
inline Diagnosis problem_in(const char* name, std::string_view message, std::string_view other_fix) {
  const auto cut = message.find("; ");
  return {name, Grade::kProblem, std::string(message.substr(0, cut)),
          std::string(cut == std::string_view::npos ? other_fix : message.substr(cut + 2))};
}

inline constexpr const char* kReinstall = "install lanekeep again; in a checkout, run `./dev setup`";

}  // namespace lanekeep
