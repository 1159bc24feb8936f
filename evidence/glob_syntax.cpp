#include "evidence/glob_syntax.hpp"

#include "common/sys/quote.hpp"
#include "evidence/glob.hpp"

namespace lanekeep::evidence {
namespace {

// Backslashes become slashes. Inside brackets everything stays, which is how a special character is named.
Result<std::string> with_plain_slashes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text[0] == '[') {
      const auto length = bracket_length(text);
      if (length == 0) return fail("has a [ that is never closed; write [[] for the character itself");
      if (contains(text.substr(1, length - 1), "[:") && text[length - 2] == ':') {
        return fail("uses a named class; write a range such as [0-9] or [a-z]");
      }
      plain += text.substr(0, length);
      text.remove_prefix(length);
      continue;
    }
    if (text[0] == '{' && contains(text, "}") && contains(text.substr(0, text.find('}')), ",")) {
      return fail("uses {a,b}; give each choice as a glob of its own, or write [{] for the character itself");
    }
    plain += text[0] == '\\' ? '/' : text[0];
    text.remove_prefix(1);
  }
  return plain;
}

Result<std::string> plain_form(std::string_view typed) {
  if (typed.empty()) return fail("is empty; ** owns everything");
  const auto too_long = [] { return fail("is longer than ", kLongestGlob, " bytes"); };
  if (typed.size() > 2 * kLongestGlob) return too_long();
  if (contains(typed, {"\0", 1})) return fail("holds a NUL, which no path does");
  if (typed[0] == '!')
    return fail("is a negation; list what is owned, or write ./! for a name that starts so");
  const auto text = TRY(with_plain_slashes(typed));
  if (text[0] == '/' || text.starts_with("~/") || text.find(":/") == 1) {
    return fail("is absolute; write it from the repository's root, as in src/**");
  }
  Strings names;
  for (auto& name : split(text, '/')) {
    if (name == "..") return fail("has a .. in it; write it from the repository's root, as in src/**");
    if (name != ".") names.push_back(std::move(name));
  }
  if (names.empty()) return "**";
  auto glob = join(names, "/");
  const bool wild = glob.find_first_of("*?[") != std::string::npos;
  if (wild && text.ends_with('/') && names.back() != "**") glob += "/**";
  if (glob.size() > kLongestGlob) return too_long();
  return glob;
}

}  // namespace

std::size_t bracket_length(std::string_view text) {
  // A ] that comes first is a member.
  const std::size_t first = text.starts_with("[!") || text.starts_with("[^") ? 2 : 1;
  const auto close = text.find(']', first + 1);
  return close == std::string_view::npos || contains(text.substr(0, close), "/") ? 0 : close + 1;
}

Result<std::string> normalise_glob(std::string_view typed) {
  auto glob = plain_form(trim(without_bom(typed)));
  if (glob) return glob;
  return fail("the glob '", printable(typed.substr(0, 80)), "' ", glob.error().message);
}

std::string as_typed(const std::string& normalised) {
  return normalise_glob(normalised).value_or("") == normalised ? normalised : concat("./", normalised, "/.");
}

std::string glob_for(std::string_view path) {
  std::string glob;
  std::size_t last_folder = 0;
  for (auto rest = path; !rest.empty();) {
    const auto character = rest.substr(0, std::max<std::size_t>(utf8_length(rest), 1));
    const bool outermost = glob.empty() || rest.size() == 1;
    rest.remove_prefix(character.size());
    if (printable(character) != character ||
        (glob.empty() && (character == "!" || without_bom(character).empty()))) {
      glob += '?';  // It could not be shown, or typed.
    } else if (contains("*?[{\\", character) || (outermost && contains(" ~", character)) ||
               (glob.size() == 1 && character == ":")) {
      glob += concat('[', character, ']');
    } else {
      glob += character;
    }
    if (glob.size() > kLongestGlob - 2) return glob.substr(0, last_folder) + "**";
    if (character == "/") last_folder = glob.size();
  }
  return glob;
}

}  // namespace lanekeep::evidence
