// `lane vm copy-in` and `copy-out`: one file or one folder, named by the operator.
#pragma once

#include "vmctl/guest.hpp"

namespace lanekeep::vm {

struct Copied {
  std::string destination;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
};

// In both, `destination` is the copy's own path, or the folder to put it in if it ends in a slash.
// A relative path in the guest is under /work.
Result<Copied> copy_in(const Entry& entry, GuestUser user, const std::string& source,
                       const std::string& destination);

// A file may replace a file; a folder replaces nothing. On failure, nothing is written.
Result<Copied> copy_out(const Entry& entry, GuestUser user, const std::string& source,
                        const std::string& destination, std::uint64_t most_bytes);

// Reads an untrusted archive whose entries are all `name` or below it into the empty folder `folder`.
Result<Copied> extract(int fd, const std::string& name, const std::string& folder, std::uint64_t most_bytes);

}  // namespace lanekeep::vm
