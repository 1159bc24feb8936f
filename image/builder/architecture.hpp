// The guest architectures, under the name that each program knows them by.
#pragma once

#include <array>
#include <string_view>

#include "common/sys/result.hpp"

namespace lanekeep::image {

struct Architecture {
  std::string_view debian;
  std::string_view qemu;  // Lima's name too.
  std::uint16_t elf_machine;
  std::string_view qemu_packages;
  std::string_view console;
  std::string_view emulated_cpu;
};

inline constexpr std::array kArchitectures{
    // With cx16, Linux 6.12 panics under the emulation of QEMU 7.2. Without rdrand, it waits for entropy.
    Architecture{"amd64", "x86_64", 62, "qemu-system-x86", "ttyS0",
                 "qemu64,-cx16,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand"},
    Architecture{"arm64", "aarch64", 183, "qemu-system-arm qemu-efi-aarch64", "ttyAMA0", "cortex-a72"},
};

#ifdef __aarch64__
inline constexpr Architecture kHostArchitecture = kArchitectures[1];
#else
inline constexpr Architecture kHostArchitecture = kArchitectures[0];
#endif

inline bool is_native(const Architecture& architecture) {
  return architecture.debian == kHostArchitecture.debian;
}

inline Result<Architecture> architecture_named(std::string_view name) {
  const auto lower = to_lower(name) == "x86-64" ? "x86_64" : to_lower(name);
  for (const auto& architecture : kArchitectures) {
    if (lower == architecture.debian || lower == architecture.qemu) return architecture;
  }
  return fail("there is no guest architecture '", name, "'; use amd64 or arm64");
}

}  // namespace lanekeep::image
