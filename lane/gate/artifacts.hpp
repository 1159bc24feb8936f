// What must not be committed: secrets, key files and oversized binaries.
#pragma once

#include "lane/gate/checklist.hpp"
#include "lane/gate/content.hpp"

namespace lanekeep::gate {

inline constexpr std::uint64_t kLargestBinary = std::uint64_t{5} << 20;

struct Inspection {
  std::string parent;  // What is in this commit already is not held against the lane.
  std::string tree;
  Strings patterns;  // The policy's `redact`.
  Strings allowed;   // Paths that the operator vouches for.
};

// The values of the operator's variables that look like credentials.
Strings secrets_of_the_operator();

// A failure names the file, the line and the kind of secret, and never the secret.
Observation check_artifacts(const Git& git, const Content& content, const Inspection& inspection);

}  // namespace lanekeep::gate
