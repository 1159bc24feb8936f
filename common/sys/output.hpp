// A program whose output was lost must not exit as if all had gone well. `print` notes the first failure, and
// each program's `main` ends with `exit_status_after_output`.
#pragma once

#include <string_view>

namespace lanekeep {

// `code` is the errno of a write to stdout, or 0.
void note_output_error(int code);

// False once a write has failed or the reader has left. `print` then writes no more.
bool output_is_wanted();

// `status`, unless output was lost: that is then said on stderr, and the result is `own_failure`. A reader
// that has seen enough and left, such as `head`, has lost nothing.
int exit_status_after_output(std::string_view program, int status, int own_failure);

}  // namespace lanekeep
