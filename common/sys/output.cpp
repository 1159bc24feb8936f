#include "common/sys/output.hpp"

#include <atomic>

#include "common/sys/file.hpp"

namespace lanekeep {
namespace {

std::atomic<int> first_output_error{0};

}  // namespace

void note_output_error(int code) {
  if (output_is_wanted()) first_output_error = code;
}

bool output_is_wanted() { return first_output_error == 0; }

int exit_status_after_output(std::string_view program, int status, int own_failure) {
  const int code = first_output_error;
  if (code == 0 || code == EPIPE || code == ECONNRESET) return status;
  print_error(
      concat(program, ": cannot write to stdout: ", std::strerror(code), "; the output is incomplete\n"));
  return own_failure;
}

}  // namespace lanekeep
