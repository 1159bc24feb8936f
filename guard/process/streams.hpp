// The command's stdin, stdout and stderr: the only descriptors that it inherits.
#pragma once

#include "guard/blueprint.hpp"

namespace lanekeep::guard {

// Puts `streams` at 0, 1 and 2, and closes every descriptor but those and `kept`, which may be renumbered.
Result<> keep_only(const std::array<int, 3>& streams, const std::vector<int*>& kept);

// Root owns /dev/null, and could change its mode for the whole machine. This swaps such a stream for the
// same device on the lane's read-only mount.
Result<> reopen_devices(const View& view);

class Streams {
 public:
  // A descriptor leads to its file through the host's mounts, where /proc/self/fd could reopen it for
  // writing. So this refuses a folder or a way into the git folder, and swaps a file that is only to be
  // read for the same file on a read-only mount. Call it before the host's mounts are gone.
  Result<> confine(const Blueprint& blueprint);

  // Makes a new pty this session's terminal and the streams that `terminal` claims. Returns its master.
  Result<UniqueFd> open_terminal(const wire::Terminal& terminal);
  [[nodiscard]] int terminal() const { return terminal_.get(); }

  // Once the command has its own copies, so that a pipe's other end sees it close them.
  void release();
  // Moves the caller's position in each swapped file to where the command left its own.
  void return_positions() const;

 private:
  struct Swap {
    UniqueFd original;
    UniqueFd reopened;
  };
  std::vector<Swap> swaps_;
  UniqueFd terminal_;
};

}  // namespace lanekeep::guard
