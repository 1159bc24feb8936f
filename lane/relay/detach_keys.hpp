// Finds Ctrl-] d among the operator's keys, in whichever way the lane has asked the terminal to encode them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace lanekeep::run {

inline constexpr const char* kDetachKeys = "Ctrl-] d";

class DetachKeys {
 public:
  using Clock = std::chrono::steady_clock;
  // Ctrl-] is the lane's after all if another key follows, or none within this.
  static constexpr std::chrono::milliseconds kPatience{1000};

  // Returns what is for the lane. `keys` may be empty. Typed twice, Ctrl-] is passed on once.
  std::string filter(std::string_view keys, Clock::time_point now);
  [[nodiscard]] bool is_holding() const { return !held_.empty(); }
  [[nodiscard]] bool were_typed() const { return typed_; }

 private:
  std::string held_;
  Clock::time_point since_;
  bool typed_ = false;
};

}  // namespace lanekeep::run
