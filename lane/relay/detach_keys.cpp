#include "lane/relay/detach_keys.hpp"

#include <utility>

#include "common/sys/text.hpp"

namespace lanekeep::run {
namespace {

enum class Key { kOther, kPrefix, kDetach, kNoPress };

// One byte, or one whole control sequence.
std::string_view first_key(std::string_view keys) {
  const auto end = keys.starts_with("\x1b[") ? keys.find_first_not_of("0123456789;:", 2) : 0;
  return keys.substr(0, end == std::string_view::npos ? end : end + 1);
}

Key kind_of_key(std::string_view key) {
  if (key == "\x1d" || key == "\x1b[27;5;93~") return Key::kPrefix;  // The second is xterm's.
  if (key == "d") return Key::kDetach;
  if (key.size() < 4 || !key.ends_with('u')) return Key::kOther;
  // Kitty's protocol: CODE[:...][;1+MODIFIERS[:EVENT]]u
  auto fields = split(key.substr(2, key.size() - 3), ';');
  fields.resize(2, "1");
  const auto part = [&](std::size_t field, std::size_t index) {
    const auto parts = split(fields[field], ':');
    return index < parts.size() ? parse_number(parts[index]).value_or(1) : 1;
  };
  constexpr std::uint64_t kControl = 4;
  constexpr std::uint64_t kLocks = 64 | 128;
  constexpr std::uint64_t kRelease = 3;
  const auto modifiers = (part(1, 0) - 1) & ~kLocks;
  if (part(1, 1) == kRelease) return Key::kNoPress;
  if (part(0, 0) == ']' && modifiers == kControl) return Key::kPrefix;
  return part(0, 0) == 'd' && modifiers == 0 ? Key::kDetach : Key::kOther;
}

}  // namespace

std::string DetachKeys::filter(std::string_view keys, Clock::time_point now) {
  auto passed = now - since_ >= kPatience ? std::exchange(held_, {}) : "";
  while (!keys.empty() && !typed_) {
    const auto key = first_key(keys);
    keys.remove_prefix(key.size());
    const auto kind = kind_of_key(key);
    if (held_.empty() && kind == Key::kPrefix) {
      held_ = key;
      since_ = now;
    } else if (held_.empty()) {
      passed += key;
    } else if (kind == Key::kNoPress) {
      held_ += key;
    } else if (kind == Key::kDetach) {
      typed_ = true;
    } else {
      passed += concat(std::exchange(held_, {}), kind == Key::kPrefix ? "" : key);
    }
  }
  return passed;
}

}  // namespace lanekeep::run
