// One call to the lane's broker. Nothing is decided here: the lane could replace this program.
#pragma once

#include <functional>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::exec {

enum class Output { kStandard, kErrors };
using OnOutput = std::function<void(Output, std::string_view)>;

class Call {
 public:
  static Result<Call> run(const Strings& command);
  // The bindings come as standard output, one a line.
  static Result<Call> list();

  // Passes output on as it comes, and returns the exit status.
  [[nodiscard]] Result<int> finish(const OnOutput& on_output) const;
  // Ends the command, or withdraws the question to the operator. Any thread may call this.
  void cancel() const;

 private:
  explicit Call(UniqueFd socket) : socket_(std::move(socket)) {}
  static Result<Call> make(const Strings& words);

  UniqueFd socket_;
};

}  // namespace lanekeep::exec
