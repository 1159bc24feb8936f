#include "common/secrets/scanner.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/sys/text.hpp"

namespace lanekeep::secrets {
namespace {

// These bound what is held back, and the work that one anchor can cause.
constexpr std::size_t kLongestJwtHeader = 1024;
constexpr std::size_t kLongestUserInfo = 2048;
constexpr std::size_t kLongestPemLabel = 48;
constexpr std::size_t kLongestPemGap = 400;  // Headers, and what a diff or a logger puts before each line.
constexpr std::size_t kLongestSeparator = 8;

constexpr auto kAlphabets = [] {
  std::array<std::uint8_t, 256> sets{};
  const auto add = [&](std::string_view bytes, int bits) {
    for (const unsigned char byte : bytes) sets[byte] |= static_cast<std::uint8_t>(bits);
  };
  constexpr int kAlnum = kLetters | kWord | kDotted | kBase64 | kToken | kUserInfo;
  add("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", kCapitals | kAlnum);
  add("abcdefghijklmnopqrstuvwxyz", kAlnum);
  add("-_", kWord);
  add("-_.", kDotted);
  add("+/=", kBase64);
  add("-_.+/=~", kToken);
  add("-_.~%!$&()*+,;=:@^|{}[]", kUserInfo);
  for (std::size_t byte = 128; byte < sets.size(); ++byte) sets[byte] = kUserInfo;
  return sets;
}();

// The shapes by their anchors' first bytes, as chains of row numbers that count from 1.
struct Index {
  TrigramTable first{};
  std::array<std::uint8_t, kShapes.size() + 1> next{};
};
constexpr Index kIndex = [] {
  Index index;
  for (auto row = kShapes.size(); row > 0; --row) {
    auto& first = index.first[trigram_slot(kShapes[row - 1].anchor.data())];
    index.next[row] = first;
    first = static_cast<std::uint8_t>(row);
  }
  return index;
}();

bool in(char byte, Alphabet alphabet) {
  return (kAlphabets[static_cast<unsigned char>(byte)] & alphabet) != 0;
}

// Reads forward, and remembers whether the bytes ran out before a question was settled.
struct Cursor {
  std::string_view text;
  std::size_t at;
  bool starved = false;

  bool more() {
    starved |= at == text.size();
    return at < text.size();
  }
  bool take(std::string_view word, bool any_case = false) {
    const auto start = at;
    for (const char wanted : word) {
      if (!more() || (text[at] != wanted && !(any_case && wanted >= 'a' && text[at] == wanted - 32))) {
        at = start;
        return false;
      }
      ++at;
    }
    return true;
  }
  template <typename Test>
  std::string_view take_while(std::size_t most, Test test) {
    const auto start = at;
    while (at - start < most && more() && test(text[at])) ++at;
    return text.substr(start, at - start);
  }
  std::string_view take_run(Alphabet alphabet, std::size_t most) {
    return take_while(most, [&](char byte) { return in(byte, alphabet); });
  }
};

// A word also starts after an escape that ends in a letter or digit: \n, %3D, or a terminal's colour.
bool starts_word(std::string_view text, std::size_t at, Alphabet word) {
  if (at == 0 || !in(text[at - 1], word)) return true;
  if ((at >= 2 && text[at - 2] == '\\') || (at >= 3 && text[at - 3] == '%')) return true;
  if (text[at - 1] != 'm' && text[at - 1] != 'K') return false;
  const auto before = text.substr(at - std::min<std::size_t>(at, 24), std::min<std::size_t>(at, 24) - 1);
  const auto bracket = before.find_last_not_of("0123456789;");
  return bracket != std::string_view::npos && before[bracket] == '[';
}

// Each of these reads one form. It sets `begin` to where the mask would start, as soon as that is known.

bool read_key(const Shape& shape, Cursor& cursor, std::size_t& begin) {
  const auto start = cursor.at;
  const bool anchored = cursor.take(shape.anchor);
  if (!anchored && !cursor.starved) return false;
  const bool alone = starts_word(cursor.text, start, kLetters) && shape.anchor[0] != '.';
  if (!alone && shape.form == Form::kWordKey) return cursor.starved = false;
  // Inside a word the anchor stays visible, or every prompt that ends in its first letter would wait.
  begin = alone ? start : start + shape.anchor.size();
  return anchored && cursor.take_run(shape.body, shape.shortest).size() == shape.shortest;
}

bool read_labelled(const Shape& shape, Cursor& cursor, std::size_t& begin) {
  if (!cursor.take(shape.anchor, true)) return false;
  const auto separator = cursor.take_while(kLongestSeparator, [](char byte) {
    return byte == ' ' || byte == ':' || byte == '=' || byte == '"' || byte == '\'' || byte == '\\';
  });
  if (separator.find_first_of(":=") == std::string_view::npos) return false;
  if (shape.form == Form::kHeader &&
      !(cursor.take("bearer ", true) || cursor.take("basic ", true) || cursor.take("token ", true))) {
    return false;
  }
  begin = cursor.at;
  return cursor.take_run(shape.body, shape.shortest).size() == shape.shortest;
}

bool read_jwt(const Shape& shape, Cursor& cursor, std::size_t& begin) {
  // Trying only at the start of a run is what keeps "eyJeyJeyJ..." linear.
  if (!starts_word(cursor.text, cursor.at, kWord)) return false;
  begin = cursor.at;
  return cursor.take(shape.anchor) && cursor.take_run(kWord, kLongestJwtHeader).size() >= shape.shortest &&
         cursor.take(".ey");
}

bool read_pem_label(Cursor& cursor, std::string_view& label) {
  label = cursor.take_while(kLongestPemLabel, [](char byte) { return byte == ' ' || in(byte, kCapitals); });
  return cursor.take("-----");
}

bool read_pem(const Shape& shape, Cursor& cursor, std::size_t& begin) {
  begin = cursor.at;
  std::string_view label;
  return cursor.take(shape.anchor) && read_pem_label(cursor, label) &&
         std::ranges::none_of(kPublicPemLabels, [&](auto word) { return contains(label, word); });
}

bool read_url(const Shape& shape, Cursor& cursor, std::size_t& begin, bool last) {
  if (!cursor.take(shape.anchor)) return false;
  const auto start = cursor.at;
  const auto authority = cursor.take_run(kUserInfo, kLongestUserInfo);
  const auto at_sign = authority.rfind('@');
  const auto user_info = authority.substr(0, at_sign);
  const auto user = user_info.substr(0, user_info.find(':'));
  // A token may stand in for the user's name.
  const bool word = std::ranges::all_of(user, [](char byte) { return in(byte, kWord); });
  const bool token = word && user.size() >= shape.shortest;
  const bool growing = word && user.size() == authority.size();
  if (authority.starts_with('[')) return cursor.starved = false;  // An IPv6 address, or a mask.
  begin = token || growing ? start : start + std::min(authority.find(':'), authority.size()) + 1;
  if ((cursor.starved && !last) || at_sign == std::string_view::npos) return false;
  cursor.at = start + at_sign;
  return begin < cursor.at;
}

struct Attempt {
  const Shape* found = nullptr;
  bool waiting = false;                        // More bytes could change the answer.
  std::size_t begin = std::string_view::npos;  // Of the mask, found or possible.
  std::size_t end = 0;
};

void try_shape(const Shape& shape, const Window& window, std::size_t at, Attempt& attempt) {
  if (attempt.found != nullptr) return;
  // Many anchors begin alike, and most are ruled out by their last byte.
  const auto last = at + shape.anchor.size() - 1;
  if (last < window.bytes.size() && (window.bytes[last] | 32) != (shape.anchor.back() | 32)) return;
  Cursor cursor{window.bytes, at};
  auto begin = std::string_view::npos;
  bool found = false;
  switch (shape.form) {
    case Form::kKey:
    case Form::kWordKey:
      found = read_key(shape, cursor, begin);
      break;
    case Form::kLabelled:
    case Form::kHeader:
      found = read_labelled(shape, cursor, begin);
      break;
    case Form::kJwt:
      found = read_jwt(shape, cursor, begin);
      break;
    case Form::kPem:
      found = read_pem(shape, cursor, begin);
      break;
    case Form::kUrl:
      found = read_url(shape, cursor, begin, window.last);
      break;
  }
  if (!found && (!cursor.starved || window.last)) return;
  attempt.begin = std::min(attempt.begin, begin);
  attempt.end = cursor.at;
  attempt.waiting |= !found;
  if (found) attempt.found = &shape;
}

Attempt try_shapes(const Window& window, std::size_t at) {
  Attempt attempt;
  if (at + 3 <= window.bytes.size()) {
    for (auto row = kIndex.first[trigram_slot(&window.bytes[at])]; row != 0; row = kIndex.next[row]) {
      try_shape(kShapes[row - 1], window, at, attempt);
    }
  } else if (!window.last) {
    for (const auto& shape : kShapes) {
      if ((shape.anchor[0] | 32) == (window.bytes[at] | 32)) try_shape(shape, window, at, attempt);
    }
  }
  return attempt;
}

// A block lasts while long runs of base64 keep coming, so a header with no end does not swallow the log.
// Moves `end` past what belongs to the block, and returns whether that is all of it.
bool read_pem_body(const Shape& shape, const Window& window, std::size_t& end) {
  Cursor cursor{window.bytes, end};
  // A run that the previous window ended in goes on here.
  if (end > 0 && in(window.bytes[end - 1], kBase64)) end += cursor.take_run(kBase64, SIZE_MAX).size();
  while (cursor.at - end <= kLongestPemGap && cursor.more()) {
    const auto start = cursor.at;
    if (cursor.take(shape.anchor)) return true;
    if (std::string_view label; cursor.take("-----END ") && read_pem_label(cursor, label)) {
      end = cursor.at;
      return true;
    }
    if (cursor.starved && !window.last) return false;  // Half of an end line is not more of the body.
    cursor.at = start;
    const auto run = cursor.take_run(kBase64, SIZE_MAX).size();
    if (run >= shape.shortest) end = cursor.at;
    if (run == 0) ++cursor.at;
  }
  return window.last || !cursor.starved;
}

}  // namespace

std::size_t next_trigram(const TrigramTable& table, std::string_view text, std::size_t at) {
  // Nearly every byte of a log goes no further than this loop, so it tries four places for each branch.
  const auto marked = [&](std::size_t place) {
    std::uint32_t bytes = 0;
    std::memcpy(&bytes, text.data() + place, sizeof bytes);
    return table[trigram_slot(bytes)];
  };
  if constexpr (std::endian::native == std::endian::little) {
    while (at + 7 <= text.size() && (marked(at) | marked(at + 1) | marked(at + 2) | marked(at + 3)) == 0)
      at += 4;
  }
  while (at + 3 <= text.size() && table[trigram_slot(text.data() + at)] == 0) ++at;
  return at;
}

bool ShapeScanner::continue_open(const Window& window, std::vector<Span>& spans) {
  std::size_t end = position_ - window.base;
  bool closed = true;
  if (open_->form == Form::kPem) {
    closed = read_pem_body(*open_, window, end);
  } else if (open_->form != Form::kUrl) {
    end += Cursor{window.bytes, end}
               .take_run(open_->form == Form::kJwt ? kDotted : open_->body, SIZE_MAX)
               .size();
    closed = window.last || end < window.bytes.size();
  }
  if (window.base + end > position_) spans.push_back({position_, window.base + end, open_->name});
  position_ = window.base + end;
  if (closed) open_ = nullptr;
  return closed;
}

std::uint64_t ShapeScanner::scan(const Window& window, std::vector<Span>& spans) {
  if (open_ != nullptr && !continue_open(window, spans)) return position_;
  const auto text = window.bytes;
  for (std::size_t at = position_ - window.base; at < text.size();) {
    at = next_trigram(kIndex.first, text, at);
    const auto attempt = try_shapes(window, at);
    if (attempt.waiting) {
      position_ = window.base + at;
      // Something that starts later may need its bytes held back sooner.
      auto held = std::min({attempt.begin, text.size(), at + kLookBehind / 2});
      while (++at < held) held = std::min(held, try_shapes(window, at).begin);
      return window.base + held;
    }
    if (attempt.found == nullptr) {
      ++at;
      continue;
    }
    open_ = attempt.found;
    position_ = window.base + attempt.end;
    spans.push_back({window.base + attempt.begin, position_, open_->name});
    if (!continue_open(window, spans)) return position_;
    at = position_ - window.base;
  }
  return position_ = window.end();
}

}  // namespace lanekeep::secrets
