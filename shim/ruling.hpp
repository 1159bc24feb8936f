// What kind of call to git one is, and by which rule.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace lanekeep::shim {

using Words = std::span<const std::string>;

enum class Kind { kRead, kMutate, kExec, kWriteFile, kNetwork, kUnknown };

// As the log's "class" spells it.
constexpr std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 6> kNames{"read",       "mutate",  "exec",
                                                   "write-file", "network", "unknown"};
  return kNames[static_cast<std::size_t>(kind)];
}

struct Ruling {
  Kind kind = Kind::kRead;
  std::string rule;          // A clause that says why: "--output writes a file".
  bool read_intent = false;  // Refused only because the shim cannot tell that it is a read.
  std::string unlisted;      // An option that no known git has. The rest of the call is a read.
  bool absent = false;       // The real git has no such command.

  [[nodiscard]] bool reads() const { return kind == Kind::kRead; }
};

}  // namespace lanekeep::shim
