#include "envscrub/spellings.hpp"

#include <algorithm>

#include "common/sys/base64.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::envscrub {
namespace {

// A shorter piece of base64 turns up by chance.
constexpr std::size_t kShortestEncoded = 6;

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string out;
  for (const char& c : text) out += c == from ? to : std::string_view(&c, 1);
  return out;
}

void add_base64_spellings(std::string_view value, Strings& spellings) {
  const auto padded = to_base64(value);
  Strings forms{padded, padded.substr(0, padded.find('='))};
  // Within a longer text the value may start at any of three offsets. The digits at its edges depend on
  // its neighbours, and are left out.
  for (std::size_t shift = 0; shift < 3; ++shift) {
    const auto first = (shift * 8 + 5) / 6;
    const auto core =
        to_base64(concat(std::string(shift, '\0'), value)).substr(0, (shift + value.size()) * 8 / 6);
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

}  // namespace lanekeep::envscrub
