// A program on a terminal of its own, seen from the user's side.
#pragma once

#include <functional>

#include "common/sys/spawn.hpp"

namespace lanekeep::test {

class UserTerminal {
 public:
  explicit UserTerminal(Program program);

  void type(std::string_view keys) const;
  void resize(int rows, int columns) const;
  // Reads until `text` appears past what earlier calls found. Ends the test if it never does.
  void wait_for(std::string_view text);
  // Reads to the end, and returns the exit status.
  int finish();

  [[nodiscard]] const std::string& screen() const { return screen_; }
  [[nodiscard]] bool is_raw() const;

 private:
  bool read_more();

  UniqueFd master_;
  std::optional<Child> child_;
  std::string screen_;
  std::size_t searched_ = 0;
};

// Waits for something that another process brings about. Ends the test after a minute.
void wait_until(const std::function<bool()>& condition);

}  // namespace lanekeep::test
