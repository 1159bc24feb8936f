// Who may do what with a file or folder. Git records none of it but one executable bit.
#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdint>

namespace lanekeep::evidence {

struct Access {
  static constexpr std::uint32_t kUnknown = 0xFFFF;

  std::uint32_t permissions = kUnknown;
  std::uint32_t user = 0;
  std::uint32_t group = 0;

  static Access from(const struct stat& status) {
    return {static_cast<std::uint32_t>(status.st_mode & 07777), status.st_uid, status.st_gid};
  }
  [[nodiscard]] bool is_known() const { return permissions != kUnknown; }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 of an ordering for a pointer.
  auto operator<=>(const Access&) const = default;
};

}  // namespace lanekeep::evidence
