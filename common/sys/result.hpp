// Failure as a value. A message says what happened, why, and what to do next.
//
// common/sys/ wraps the system calls and the text handling that every program needs. It decides nothing, and
// trusts only the kernel: paths and bytes may be a lane's.
#pragma once

#include <cerrno>
#include <cstring>
#include <string>
#include <tl/expected.hpp>
#include <type_traits>
#include <utility>

#include "common/sys/text.hpp"

namespace lanekeep {

struct Error {
  std::string message;
  int code = 0;  // errno, where a system call failed
};

template <typename T = void>
using Result = tl::expected<T, Error>;

template <typename... Parts>
[[nodiscard]] tl::unexpected<Error> fail(const Parts&... parts) {
  return tl::unexpected<Error>(Error{concat(parts...)});
}

// As `fail`, followed by ": " and the text of errno.
template <typename... Parts>
[[nodiscard]] tl::unexpected<Error> fail_errno(const Parts&... parts) {
  const int code = errno;
  return tl::unexpected<Error>(Error{concat(parts..., ": ", std::strerror(code)), code});
}

namespace detail {
template <typename T>
T unwrap(Result<T>& result) {
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}
}  // namespace detail

}  // namespace lanekeep

// The value of a Result, or else a return from the calling function with its error.
#define TRY(...) LANEKEEP_TRY(LANEKEEP_TRY_NAME(__COUNTER__), __VA_ARGS__)
#define LANEKEEP_TRY_NAME(n) LANEKEEP_TRY_PASTE(n)
#define LANEKEEP_TRY_PASTE(n) tried_##n
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here.
#define LANEKEEP_TRY(name, ...)                                                   \
  ({                                                                              \
    auto name = (__VA_ARGS__);                                                    \
    if (!name) return tl::unexpected<::lanekeep::Error>(std::move(name.error())); \
    ::lanekeep::detail::unwrap(name);                                             \
  })
// NOLINTEND(bugprone-macro-parentheses)
