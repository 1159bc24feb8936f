#include "broker/server/key_mask.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace lanekeep::broker {
namespace {

// The length of the longest ending of `text` that is a proper start of `spelling`.
std::size_t unfinished_length(std::string_view text, std::string_view spelling) {
  for (auto length = std::min(text.size(), spelling.size() - 1); length > 0; --length) {
    if (text[text.size() - length] == spelling[0] && text.ends_with(spelling.substr(0, length)))
      return length;
  }
  return 0;
}

}  // namespace

void KeyMask::mask(std::string_view plain, std::string& shown) const {
  for (const auto& spelling : spellings_) {
    for (std::size_t at = 0; at < plain.size(); ++at) {
      const void* found = ::memmem(plain.data() + at, plain.size() - at, spelling.data(), spelling.size());
      if (found == nullptr) break;
      at = static_cast<const char*>(found) - plain.data();
      std::memset(&shown[at], '*', spelling.size());
    }
  }
}

void KeyMask::apply(std::string& bytes) {
  if (spellings_.empty()) return;
  const auto plain = held_plain_ + bytes;
  bytes.insert(0, held_shown_);
  mask(plain, bytes);
  std::size_t held = 0;
  for (const auto& spelling : spellings_) held = std::max(held, unfinished_length(plain, spelling));
  held_plain_ = plain.substr(plain.size() - held);
  held_shown_ = bytes.substr(bytes.size() - held);
  bytes.resize(bytes.size() - held);
}

std::string KeyMask::finish() {
  held_plain_.clear();
  return std::exchange(held_shown_, {});
}

std::string KeyMask::masked(std::string_view text) const {
  std::string shown(text);
  mask(text, shown);
  return shown;
}

}  // namespace lanekeep::broker
