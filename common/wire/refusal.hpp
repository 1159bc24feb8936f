// One git call that the shim refused: a line of the guard log, and a datagram to the lane's supervisor.
#pragma once

#include <string>
#include <string_view>

#include "common/sys/result.hpp"

namespace lanekeep::wire {

// No encoded refusal is longer, so that it fits one write and one datagram.
inline constexpr std::size_t kLongestRefusal = std::size_t{60} << 10;

struct Refusal {
  std::string timestamp;
  Strings argv;  // Without "git", and with credentials masked.
  bool read_intent = false;
  std::string kind;  // "class" in JSON: mutate, exec, write-file, network or unknown.
  std::string subcommand;
  std::string folder;
  std::string repository;  // The git folder that the call was aimed at; empty if there is none.
  std::string parent;      // The calling process.
  bool elsewhere = false;  // Made in a lane, but not aimed at the lane's repository.
};

// One line of JSON, newline included. Valid for any bytes; long arguments are cut to fit.
std::string encode(const Refusal& refusal);

// Needs only a JSON object with `argv`; absent fields keep their defaults.
Result<Refusal> decode_refusal(std::string_view line);

}  // namespace lanekeep::wire
