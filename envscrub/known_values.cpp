#include "envscrub/known_values.hpp"

#include <algorithm>

#include "common/sys/quote.hpp"

namespace lanekeep::envscrub {
namespace {

// base64(1) and terminals wrap lines, so a match this far along may run over a line break. Allowing it
// sooner would hold back every line that ends in a secret's first letter.
constexpr std::uint32_t kWrapsAfter = 8;
constexpr std::size_t kLongestBreak = 3;  // A terminal turns \r\n into \r\r\n.
// A shorter piece of base64 turns up by chance.
constexpr std::size_t kShortestEncoded = 6;

constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string base64(std::string_view bytes) {
  std::string text;
  unsigned bits = 0;
  int count = 0;
  for (const unsigned char byte : bytes) {
    bits = bits << 8 | byte;
    for (count += 8; count >= 6; count -= 6) text += kBase64Digits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += kBase64Digits[bits << (6 - count) & 63];
  return text;
}

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string out;
  for (const char& c : text) out += c == from ? to : std::string_view(&c, 1);
  return out;
}

void add_base64_spellings(std::string_view value, Strings& spellings) {
  const auto whole = base64(value);
  Strings forms{whole, whole + std::string((4 - whole.size() % 4) % 4, '=')};
  // Within a longer text the value may start at any of three offsets. The digits at its edges depend on
  // its neighbours, and are left out.
  for (std::size_t shift = 0; shift < 3; ++shift) {
    const auto first = (shift * 8 + 5) / 6;
    const auto core =
        base64(concat(std::string(shift, '\0'), value)).substr(0, (shift + value.size()) * 8 / 6);
    if (core.size() > first) forms.push_back(core.substr(first));
    if (core.size() >= first + 3 * kWrapsAfter) forms.push_back(core.substr(first + kWrapsAfter));
  }
  for (const auto& form : forms) {
    if (form.size() < kShortestEncoded) continue;
    spellings.insert(spellings.end(), {form, replaced(replaced(form, '+', "-"), '/', "_")});
  }
}

void add_url_spellings(std::string_view value, Strings& spellings) {
  // Encoders differ in what they leave alone: RFC 3986, Python, JavaScript's two, and HTML forms.
  for (const std::string_view plain : {"-_.~", "-_.~/", "-_.~!*'()", "-_.~!*'();/?:@&=+$,#", "-_.*", "-_."}) {
    for (const bool capitals : {true, false}) {
      for (const std::string_view space : {"%20", "+"}) {
        auto& text = spellings.emplace_back();
        for (const char& c : value) {
          const std::string_view byte(&c, 1);
          if (contains(kBase64Digits.substr(0, 62), byte) || contains(plain, byte)) {
            text += c;
          } else {
            text += c == ' ' ? std::string(space) : '%' + (capitals ? to_upper(to_hex(byte)) : to_hex(byte));
          }
        }
      }
    }
  }
}

std::string unicode_escape(std::string_view character) {
  const auto unit = [](unsigned number) {
    return "\\u" + to_hex(std::string{static_cast<char>(number >> 8), static_cast<char>(number)});
  };
  unsigned point = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) point &= 0xFFU >> (character.size() + 1);
  for (const char c : character.substr(1)) point = point << 6 | (c & 63);
  return point < 0x10000 ? unit(point) : unit(0xD7C0 + (point >> 10)) + unit(0xDC00 + (point & 1023));
}

void add_json_spellings(std::string_view value, Strings& spellings) {
  constexpr std::string_view kShort = "\"\\\n\r\t\b\f";
  // Python and PHP escape all but ASCII, PHP the slash too, and Go what HTML would read.
  for (const bool ascii : {false, true}) {
    for (const std::string_view also : {"", "<>&"}) {
      std::string text;
      for (auto rest = value; !rest.empty();) {
        const auto character = rest.substr(0, std::max<std::size_t>(utf8_length(rest), 1));
        rest.remove_prefix(character.size());
        if (const auto index = kShort.find(character); index != std::string_view::npos) {
          text += {'\\', "\"\\nrtbf"[index]};
        } else if (character < " " || contains(also, character) || (ascii && character.size() > 1)) {
          text += unicode_escape(character);
        } else {
          text += character;
        }
      }
      spellings.insert(spellings.end(), {text, replaced(text, '/', "\\/")});
    }
  }
}

}  // namespace

Strings spellings_of(std::string_view value) {
  // A key that was read from a file comes with a newline, which is seldom printed with it.
  value = trim(value);
  if (value.empty()) return {};
  Strings spellings{std::string(value), replaced(value, '\n', "\r\n")};
  add_base64_spellings(value, spellings);
  add_url_spellings(value, spellings);
  add_json_spellings(value, spellings);
  std::ranges::sort(spellings);
  spellings.erase(std::unique(spellings.begin(), spellings.end()), spellings.end());
  return spellings;
}

ValueScanner::ValueScanner(const Strings& values) {
  for (const auto& value : values) {
    for (const auto& spelling : spellings_of(value)) add(spelling);
  }
  link_fallbacks();
}

void ValueScanner::add(std::string_view spelling) {
  if (spelling.size() < 3) {
    may_start_.fill(1);
  } else {
    may_start_[secrets::trigram_slot(spelling.data())] = 1;
  }
  std::uint32_t node = 0;
  for (const unsigned char byte : spelling) {
    auto next = child_of(node, byte);
    if (next == 0) {
      next = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back({.sibling = nodes_[node].child, .depth = nodes_[node].depth + 1, .byte = byte});
      nodes_[node].child = next;
      if (node == 0) first_[byte] = next;
    }
    node = next;
  }
  nodes_[node].matched = nodes_[node].depth;
}

void ValueScanner::link_fallbacks() {
  std::vector<std::uint32_t> by_depth{0};
  for (std::size_t i = 0; i < by_depth.size(); ++i) {
    const auto parent = by_depth[i];
    for (auto child = nodes_[parent].child; child != 0; child = nodes_[child].sibling) {
      auto& node = nodes_[child];
      node.fallback = parent == 0 ? 0 : step(nodes_[parent].fallback, node.byte);
      node.matched = std::max(node.matched, nodes_[node.fallback].matched);
      by_depth.push_back(child);
    }
  }
}

std::uint32_t ValueScanner::child_of(std::uint32_t node, unsigned char byte) const {
  if (node == 0) return first_[byte];
  auto child = nodes_[node].child;
  while (child != 0 && nodes_[child].byte != byte) child = nodes_[child].sibling;
  return child;
}

std::uint32_t ValueScanner::step(std::uint32_t node, unsigned char byte) const {
  for (;; node = nodes_[node].fallback) {
    const auto next = child_of(node, byte);
    if (next != 0 || node == 0) return next;
  }
}

bool ValueScanner::passes_over_line_break(unsigned char byte, std::uint64_t offset) {
  const auto& node = nodes_[state_];
  if (node.depth < kWrapsAfter || node.child == 0 || child_of(state_, byte) != 0) return false;
  // A whole secret and then a newline is a finished line.
  if (node.matched == node.depth) return false;
  if (breaks_.size() >= kLongestBreak && breaks_[breaks_.size() - kLongestBreak] == offset - kLongestBreak) {
    return false;
  }
  const auto start = start_of(offset, node.depth);
  while (!breaks_.empty() && breaks_.front() < start) breaks_.pop_front();
  breaks_.push_back(offset);
  return true;
}

std::uint64_t ValueScanner::start_of(std::uint64_t end, std::uint32_t length) const {
  auto start = end - length;
  for (auto skipped = breaks_.rbegin(); skipped != breaks_.rend() && *skipped >= start; ++skipped) --start;
  return start;
}

std::uint64_t ValueScanner::scan(const secrets::Window& window, std::vector<secrets::Span>& spans) {
  const auto text = window.bytes;
  for (std::size_t at = position_ - window.base; nodes_.size() > 1 && at < text.size(); ++at) {
    if (state_ == 0) at = secrets::next_trigram(may_start_, text, at);
    const auto byte = static_cast<unsigned char>(text[at]);
    if ((byte == '\n' || byte == '\r') && passes_over_line_break(byte, window.base + at)) continue;
    state_ = step(state_, byte);
    if (const auto length = nodes_[state_].matched; length > 0) {
      const auto end = window.base + at + 1;
      const auto start = start_of(end, length);
      if (!spans.empty() && spans.back().begin <= start && start <= spans.back().end &&
          spans.back().end <= end) {
        spans.back().end = end;
      } else {
        spans.push_back({start, end});
      }
    }
  }
  position_ = window.end();
  return window.last || state_ == 0 ? position_ : start_of(position_, nodes_[state_].depth);
}

void ValueScanner::restart() {
  state_ = 0;
  position_ = 0;
  breaks_.clear();
}

}  // namespace lanekeep::envscrub
