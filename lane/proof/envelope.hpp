// A DSSE envelope around an in-toto statement: the form in which a proof is signed and stored.
//
// lane/proof/ writes and checks signed statements about commits. It trusts the keys that it is given.
// Commits, notes and envelopes may come from anyone, and no statement is read until its signature has been
// checked.
#pragma once

#include "common/sys/result.hpp"

namespace lanekeep::proof {

inline constexpr std::size_t kLongestNote = std::size_t{256} << 10;
inline constexpr std::size_t kMostEnvelopes = 16;
inline constexpr std::size_t kMostSignatures = 8;

struct Envelope {
  std::string payload;
  Strings signatures;
};

// The bytes that are signed: DSSE's encoding of the payload together with its type.
std::string signed_bytes(std::string_view payload);

// One line of JSON, with its newline.
std::string to_line(const Envelope& envelope);

// A note holds an envelope on each line. Each line is read alone, so a damaged one spoils no other.
Result<std::vector<Result<Envelope>>> envelopes_in(std::string_view note);

}  // namespace lanekeep::proof
