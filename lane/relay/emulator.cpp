#include "lane/relay/emulator.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/wire/frame.hpp"
#include "lane/relay/own_process.hpp"

#if __has_include(<vterm.h>)
#include <vterm.h>

namespace lanekeep::run {
namespace {

// A function of the library, with the type that its header gives it.
#define VTERM(name) (reinterpret_cast<decltype(&vterm_##name)>(::dlsym(library_, "vterm_" #name)))

constexpr int kLargestSide = 1000;

std::string as_utf8(std::uint32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string text(1, static_cast<char>(0xFF80 >> more | code >> 6 * more));
  for (int shift = 6 * (more - 1); shift >= 0; shift -= 6)
    text += static_cast<char>(0x80 | (code >> shift & 0x3F));
  return text;
}

// `base` is 30 for the text, and 40 for what is behind it.
std::string colour_of(const VTermColor& colour, int base) {
  if ((colour.type & VTERM_COLOR_DEFAULT_MASK) != 0) return "";
  if (VTERM_COLOR_IS_RGB(&colour))
    return concat(';', base + 8, ";2;", +colour.rgb.red, ';', +colour.rgb.green, ';', +colour.rgb.blue);
  const int index = colour.indexed.idx;
  if (index < 16) return concat(';', base + index % 8 + (index < 8 ? 0 : 60));
  return concat(';', base + 8, ";5;", index);
}

std::string style_of(const VTermScreenCell& cell) {
  const auto& is = cell.attrs;
  return concat(is.bold ? ";1" : "", is.italic ? ";3" : "", is.underline ? ";4" : "", is.blink ? ";5" : "",
                is.reverse ? ";7" : "", is.strike ? ";9" : "", colour_of(cell.fg, 30),
                colour_of(cell.bg, 40));
}

class Emulator {
 public:
  explicit Emulator(void* library) : library_(library), terminal_(VTERM(new)(rows_, columns_)) {
    VTERM(set_utf8)(terminal_, 1);
    screen_ = VTERM(obtain_screen)(terminal_);
    VTERM(screen_enable_altscreen)(screen_, 1);
    VTERM(screen_reset)(screen_, 1);
  }

  void take(const wire::Frame& frame, std::string& replies) {
    if (frame.type == wire::FrameType::kResize) {
      rows_ = std::clamp(static_cast<int>(frame.number >> 16), 1, kLargestSide);
      columns_ = std::clamp(static_cast<int>(frame.number & 0xFFFF), 2, kLargestSide);
      VTERM(set_size)(terminal_, rows_, columns_);
    } else if (frame.type == wire::FrameType::kStart) {
      wire::append_frame(replies, {wire::FrameType::kReady, 0, picture()});
    } else {
      VTERM(input_write)(terminal_, frame.payload.data(), frame.payload.size());
      std::array<char, 4096> answer;
      const auto size = VTERM(output_read)(terminal_, answer.data(), answer.size());
      if (size > 0 && frame.number == 1)
        wire::append_frame(replies, {wire::FrameType::kData, 0, {answer.data(), size}});
    }
  }

 private:
  [[nodiscard]] std::string picture() const {
    std::string text;
    for (int row = 0; row < rows_; ++row) {
      if (const auto cells = line(row); !cells.empty())
        text += concat("\x1b[", row + 1, 'H', cells, "\x1b[0m");
    }
    VTermPos cursor{};
    VTERM(state_get_cursorpos)(VTERM(obtain_state)(terminal_), &cursor);
    return concat(text, "\x1b[", cursor.row + 1, ';', cursor.col + 1, 'H');
  }

  // Without the blanks at its end.
  [[nodiscard]] std::string line(int row) const {
    const auto get_cell = VTERM(screen_get_cell);
    std::string text;
    std::string style;
    std::size_t used = 0;
    for (int column = 0; column < columns_;) {
      VTermScreenCell cell{};
      get_cell(screen_, {row, column}, &cell);
      column += std::max<int>(cell.width, 1);
      if (auto next = style_of(cell); next != style) text += concat("\x1b[0", style = std::move(next), 'm');
      const bool blank = cell.chars[0] == 0 || cell.chars[0] > 0x10FFFF;
      if (blank) text += ' ';
      for (int i = 0; !blank && i < VTERM_MAX_CHARS_PER_CELL && cell.chars[i] != 0; ++i)
        text += as_utf8(cell.chars[i]);
      if (!blank || !style.empty()) used = text.size();
    }
    return text.substr(0, used);
  }

  void* library_;
  int rows_ = 24;
  int columns_ = 80;
  VTerm* terminal_;
  VTermScreen* screen_ = nullptr;
};

#undef VTERM

Result<> emulate(int socket) {
  end_with_parent(true);
  ::setsid();
  void* library = ::dlopen("libvterm.so.0", RTLD_NOW);
  for (const auto& name : TRY(list_folder("/dev/fd"))) {
    if (const auto fd = static_cast<int>(parse_number(name).value_or(socket)); fd != socket) ::close(fd);
  }
  if (library == nullptr || !give_up_all_but_streams()) return {};
  Emulator emulator(library);
  std::array<char, 65536> buffer;
  std::string unread;
  for (ssize_t count = 0; (count = ::read(socket, buffer.data(), buffer.size())) > 0;) {
    std::string_view rest = unread.append(buffer.data(), count);
    std::string replies;
    while (const auto frame = TRY(wire::take_frame(rest))) emulator.take(*frame, replies);
    unread.erase(0, unread.size() - rest.size());
    TRY(write_all(socket, replies));
  }
  return {};
}

}  // namespace

void run_emulator(int socket) { ::_exit(emulate(socket) ? 0 : 1); }

}  // namespace lanekeep::run

#else

void lanekeep::run::run_emulator(int /*socket*/) { ::_exit(0); }

#endif
