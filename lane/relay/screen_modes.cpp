#include "lane/relay/screen_modes.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace lanekeep::run {
namespace {

constexpr char kEscapeByte = '\x1b';
constexpr std::size_t kLongestSequence = 4096;
constexpr std::size_t kMostKeyEncodings = 16;

// Cursor keys, the mouse and its encodings, focus, pasting, and reports of colour and size.
constexpr std::array<std::uint64_t, 13> kModesUsuallyOff{1,    9,    1000, 1002, 1003, 1004, 1005,
                                                         1006, 1015, 1016, 2004, 2031, 2048};
constexpr std::array<std::uint64_t, 2> kModesUsuallyOn{7, 25};  // Wrapping, and the cursor.
constexpr std::array<std::uint64_t, 3> kAlternateScreens{47, 1047, 1049};
constexpr std::uint64_t kAlternateScreen = 1049;

constexpr const char* kUsualKeypad = "\x1b>";
constexpr const char* kUsualCursorShape = "\x1b[0 q";
constexpr const char* kUsualOtherKeys = "\x1b[>4m";
constexpr const char* kWholeScreenScrolls =
    "\x1b"
    "7\x1b[r\x1b"
    "8";  // Setting a region moves the cursor.

std::string set_mode(std::uint64_t mode, bool on) { return concat("\x1b[?", mode, on ? 'h' : 'l'); }

}  // namespace

void ScreenModes::follow(std::string_view output) {
  for (const char byte : output) {
    if (!is_at_rest() || byte == kEscapeByte || (byte & 0x80) != 0) take(byte);
  }
}

void ScreenModes::take(char byte) {
  if (byte == kEscapeByte || byte == '\x18' || byte == '\x1a') {  // Each cancels what was under way.
    state_ = byte == kEscapeByte ? State::kEscape : State::kText;
    missing_bytes_ = 0;
    sequence_.assign(byte == kEscapeByte ? 1 : 0, byte);
    return;
  }
  if (sequence_.size() < kLongestSequence) sequence_ += byte;
  if (state_ == State::kText) {
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    missing_bytes_ = ones == 1 ? std::max(missing_bytes_ - 1, 0) : ones >= 2 && ones <= 4 ? ones - 1 : 0;
  } else if (state_ == State::kEscape && byte >= '0') {
    end_escape();
  } else if (state_ == State::kControl && byte >= '@') {
    state_ = State::kText;
    end_control();
  } else if (state_ == State::kString && byte == '\a') {
    state_ = State::kText;
  }
  if (is_at_rest()) sequence_.clear();
}

void ScreenModes::end_escape() {
  state_ = State::kText;
  if (sequence_.size() != 2) return;
  const char kind = sequence_[1];
  if (kind == '[') state_ = State::kControl;
  if (contains("]P_^X", {&kind, 1})) state_ = State::kString;
  if (kind == '=') settings_[kUsualKeypad] = sequence_;
  if (kind == '>') settings_.erase(kUsualKeypad);
  if (kind == 'c') *this = {};
}

void ScreenModes::end_control() {
  if (sequence_.size() == kLongestSequence) return;
  const char kind = sequence_.back();
  const auto arguments = std::string_view(sequence_).substr(2, sequence_.size() - 3);
  const bool is_plain = arguments.find_first_not_of("0123456789;:") == std::string_view::npos;
  if (kind == 'm' && is_plain) {
    if (arguments.empty() || arguments == "0" || arguments.starts_with("0;")) pen_.clear();
    pen_ += sequence_;
    if (pen_.size() > kLongestSequence) pen_.erase(0, pen_.find(kEscapeByte, kLongestSequence / 2));
  } else if ((kind == 'h' || kind == 'l') && arguments.starts_with('?')) {
    for (const auto& word : split(arguments.substr(1), ';')) {
      auto mode = parse_number(word).value_or(0);
      if (std::ranges::count(kAlternateScreens, mode) != 0) mode = kAlternateScreen;
      const bool usually_on = std::ranges::count(kModesUsuallyOn, mode) != 0;
      const bool is_known =
          usually_on || mode == kAlternateScreen || std::ranges::count(kModesUsuallyOff, mode) != 0;
      changed_.erase(mode);
      if (is_known && usually_on != (kind == 'h')) changed_[mode] = kind == 'h';
    }
  } else if (kind == 'r' && is_plain) {
    settings_[kWholeScreenScrolls] = concat(
        "\x1b"
        "7",
        sequence_,
        "\x1b"
        "8");
  } else if (kind == 'q' && arguments.ends_with(' ')) {
    settings_[kUsualCursorShape] = sequence_;
  } else if (kind == 'm' && arguments.starts_with(">4")) {
    settings_[kUsualOtherKeys] = sequence_;
  } else if (kind == 'u' && arguments.starts_with('>') && key_encodings_.size() < kMostKeyEncodings) {
    key_encodings_.push_back(sequence_);
  } else if (kind == 'u' && arguments.starts_with('=')) {
    settings_["\x1b[=0u"] = sequence_;
  } else if (kind == 'u' && arguments.starts_with('<')) {
    const auto count = parse_number(arguments.substr(1)).value_or(1);
    key_encodings_.resize(key_encodings_.size() - std::min<std::uint64_t>(count, key_encodings_.size()));
  }
}

bool ScreenModes::is_alternate() const { return changed_.contains(kAlternateScreen); }

std::string ScreenModes::entering() const {
  auto text = join(key_encodings_, "");
  for (const auto& [mode, on] : changed_) {
    if (mode != kAlternateScreen) text += set_mode(mode, on);
  }
  for (const auto& [undoing, setting] : settings_) text += setting;
  return text + pen_;
}

std::string ScreenModes::leaving() const {
  std::string text = is_at_rest() ? "" : "\x18";
  for (const auto& [undoing, setting] : settings_) text += undoing;
  if (!key_encodings_.empty()) text += concat("\x1b[<", key_encodings_.size(), 'u');
  for (const auto& [mode, on] : changed_) text += set_mode(mode, !on);
  return text + "\x1b[0m";
}

}  // namespace lanekeep::run
