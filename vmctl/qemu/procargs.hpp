// Reads macOS's KERN_PROCARGS2. It makes no system call, so that Linux can test it.
#pragma once

#include <algorithm>
#include <cstring>

#include "common/sys/text.hpp"

namespace lanekeep::vm {

// The block holds a count, the program's path, some padding, that many arguments, and then the environment.
// As on Linux, empty arguments are left out.
inline Strings arguments_in_procargs(std::string_view block) {
  int count = 0;
  if (block.size() < sizeof count) return {};
  std::memcpy(&count, block.data(), sizeof count);
  block.remove_prefix(sizeof count);
  block.remove_prefix(std::min(block.find_first_not_of('\0', block.find('\0')), block.size()));
  Strings arguments;
  for (; count > 0 && !block.empty(); --count) {
    const auto word = block.substr(0, block.find('\0'));
    if (!word.empty()) arguments.emplace_back(word);
    block.remove_prefix(std::min(word.size() + 1, block.size()));
  }
  return arguments;
}

}  // namespace lanekeep::vm
