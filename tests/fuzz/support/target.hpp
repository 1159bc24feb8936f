// A fuzz target: a function that holds for every input, with inputs to start from. libFuzzer and the replay
// test run the same one.
#pragma once

#include <functional>
#include <map>
#include <stdexcept>

#include "common/sys/quote.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::fuzz {

using namespace std::string_literals;

struct Target {
  void (*check)(std::string_view input);
  Strings (*seeds)();
  std::string_view dictionary;  // Words, separated by spaces.
};

std::map<std::string, Target>& targets();

// A target's file ends with one of these, named as the file is.
struct Registration {
  Registration(const char* name, const Target& target) { targets().emplace(name, target); }
};

// Ends the check unless `property` holds. What follows it is shown then.
#define REQUIRE(property, ...)                                       \
  if (property) {                                                    \
  } else                                                             \
    throw std::logic_error(::lanekeep::printable(::lanekeep::concat( \
        __FILE__, ':', __LINE__, ": does not hold: " #property __VA_OPT__(": ", ) __VA_ARGS__)))

// The value of what must not fail.
template <typename T>
T sure(Result<T> result) {
  REQUIRE(result, result.error().message);
  return detail::unwrap(result);
}

// An input with several parts has a NUL between them.
std::string fields(const Strings& parts);
// The next part; empty when there is none.
std::string take_field(std::string_view& input);

// `bytes` in pieces of 1 to `longest` bytes. The cuts depend on the bytes alone, so a failure repeats.
std::vector<std::string_view> pieces_of(std::string_view bytes, std::size_t longest);

std::string big_endian(std::uint64_t number, int bytes);

// A new folder that lasts as long as the process.
std::string scratch_folder();

// The same, made a repository by the real git, with `script` then run in it.
std::string scratch_repository(const std::string& script);

}  // namespace lanekeep::fuzz
