// Landlock, by the running kernel's ABI and not by the headers that we were built with.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/sys/result.hpp"

namespace lanekeep::guard {

using Rights = std::uint64_t;
inline constexpr Rights kExecute = 1 << 0;
inline constexpr Rights kWriteFile = 1 << 1;
inline constexpr Rights kReadFile = 1 << 2;
inline constexpr Rights kListFolder = 1 << 3;
inline constexpr Rights kChangeFolder = 0x1ff << 4;  // Remove a folder or a file; make each of seven kinds.
inline constexpr Rights kMoveBetweenFolders = 1 << 13;
inline constexpr Rights kTruncate = 1 << 14;
inline constexpr Rights kReachHostSocket = 1 << 16;  // One made outside the lane.

inline constexpr Rights kReading = kExecute | kReadFile | kListFolder;
inline constexpr Rights kOverwriting = kWriteFile | kTruncate;
inline constexpr Rights kWriting = kOverwriting | kChangeFolder | kMoveBetweenFolders;

struct Grant {
  std::string path;  // Left out if it does not exist.
  Rights rights = 0;
};

struct Ruleset {
  int abi = 0;
  Rights handled = 0;  // Refused wherever it is not granted. What the ABI lacks is left out.
  std::vector<Grant> grants;
  bool scope_signals = false;
  bool scope_abstract_sockets = false;
  std::vector<std::uint16_t> only_ports;  // If there are any, TCP can connect to no other and listen on none.

  // Grants `path` without `holes`. Landlock cannot subtract, so a folder above a hole is granted entry
  // by entry, and nothing can be made in it.
  void grant_except(const std::string& path, Rights rights, const Strings& holes);
};

int landlock_abi();  // 0 when there is none.

// Applies the rules to this process. Its streams stay open to it by name, as /dev/stdout.
Result<> restrict_self(const Ruleset& ruleset);

}  // namespace lanekeep::guard
