// The master side of a lane's pty: what its programs need, and the keys on their way to them.
#pragma once

#include <termios.h>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"
#include "common/terminal/need.hpp"
#include "common/wire/plan.hpp"

namespace lanekeep::guard {

class LaneTerminal {
 public:
  static Result<LaneTerminal> make(UniqueFd master, const wire::Terminal& terminal);

  [[nodiscard]] int master() const { return master_.get(); }  // Never blocks.
  void resize(const wire::TerminalSize& size) const;

  // Nothing announces a need, or room for keys. So call `need` and `type` again within this; -1 is never.
  [[nodiscard]] int milliseconds_to_next_look() const;
  [[nodiscard]] TerminalNeed need() const;

  // Passes on as much as the lane takes of the keys that wait, and then of `keys`.
  void type(std::string_view keys = {});
  [[nodiscard]] bool has_keys_waiting() const { return !waiting_.empty(); }

 private:
  void type_line_unechoed(const termios& modes);

  UniqueFd master_;
  UniqueFd slave_;  // Only where the user's terminal is shared.
  std::string waiting_;
};

}  // namespace lanekeep::guard
