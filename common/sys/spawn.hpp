// Starting other programs, never through a shell.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <optional>
#include <string>

#include "common/sys/environment.hpp"
#include "common/sys/file.hpp"

namespace lanekeep {

struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
};

struct Program {
  Strings argv;                            // argv[0] is looked up on the new environment's PATH.
  std::optional<Environment> environment;  // Default: this process's.
  std::string folder;                      // Default: this process's.
  std::array<int, 3> streams{0, 1, 2};     // What become stdin, stdout and stderr; -1 is /dev/null.
  std::optional<Account> account;          // Needs root. Supplementary groups are dropped.
  bool new_session = false;                // Out of reach of the terminal's signals.
  int terminal = -1;                       // Becomes the new session's controlling terminal.
  bool dies_with_parent = false;           // Linux only: SIGKILL when the spawning thread ends.
  bool childless = false;                  // Linux only: it cannot start a process, only threads.
};

// A running program. It is killed and collected if its owner goes first.
class Child {
 public:
  explicit Child(pid_t pid) : pid_(pid) {}
  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)) {}
  Child& operator=(Child&& other) noexcept {
    std::swap(pid_, other.pid_);
    return *this;
  }
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  // The status as a shell shows it: 128+N for signal N.
  Result<int> wait();
  // Lets the program outlive this object.
  pid_t release() { return std::exchange(pid_, 0); }

 private:
  pid_t pid_;
};

// The program starts with default signal handling and none blocked.
Result<Child> spawn(const Program& program);

struct Captured {
  int status = 0;
  std::string out;
  std::string err;
};

struct CaptureOptions {
  std::string_view input;
  std::chrono::milliseconds timeout{0};   // 0 is none. Past it the program is killed: ETIMEDOUT.
  std::size_t limit = kDefaultReadLimit;  // On each of stdout and stderr: EFBIG.
};

// Runs the program to its end. A status other than 0 is not a failure here.
Result<Captured> capture(Program program, const CaptureOptions& options = {});

// As `capture`, but returns stdout alone, and fails with stderr's text unless the status is 0.
Result<std::string> output_of(const Program& program, const CaptureOptions& options = {});

// The first executable file called `name` in the colon-separated `search_path`.
std::optional<std::string> find_program(std::string_view name, std::string_view search_path);

int shell_status(int wait_status);

}  // namespace lanekeep
