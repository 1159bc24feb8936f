// The input is two globs as typed, and a path.
#include <algorithm>

#include "evidence/glob.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::globs {
namespace {

using evidence::Glob;
constexpr auto kNone = std::string_view::npos;

bool in_brackets(std::string_view members, char wanted) {
  for (std::size_t at = 0; at < members.size(); ++at) {
    const char low = members[at];
    if (at + 2 < members.size() && members[at + 1] == '-') at += 2;
    if (wanted >= low && wanted <= members[at]) return true;
  }
  return false;
}

// The documented rules, by backtracking. For ASCII, and few stars.
bool plainly_matches(std::string_view glob, std::string_view path, bool starts_name = true) {
  if (glob.empty()) return path.empty();
  if (const auto stars = std::min(glob.find_first_not_of('*'), glob.size()); stars > 0) {
    glob.remove_prefix(stars);
    if (stars > 1 && starts_name && glob.starts_with('/') && plainly_matches(glob.substr(1), path))
      return true;
    for (; !plainly_matches(glob, path, false); path.remove_prefix(1)) {
      if (path.empty() || (stars == 1 && path[0] == '/')) return false;
    }
    return true;
  }
  if (path.empty() || (path[0] == '/') != (glob[0] == '/')) return false;
  std::size_t length = 1;
  bool fits = glob[0] == '?' || glob[0] == path[0];
  if (glob[0] == '[') {
    const std::size_t first = glob[1] == '!' || glob[1] == '^' ? 2 : 1;
    length = glob.find(']', first + 1) + 1;
    fits = in_brackets(glob.substr(first, length - 1 - first), path[0]) == (first == 1);
  }
  return fits && plainly_matches(glob.substr(length), path.substr(1), path[0] == '/');
}

bool could_exist(const std::string& path) {
  const auto between = concat('/', path, '/');
  return !contains(between, "//") && !contains(between, "/./") && !contains(between, "/../");
}

void check_glob(const std::string& glob, const std::string& path) {
  // A policy is stored with its globs normalised, and read again.
  REQUIRE(sure(evidence::normalise_glob(evidence::as_typed(glob))) == glob, glob);
  const auto ascii = std::ranges::all_of(glob + path, [](unsigned char byte) { return byte < 0x80; });
  if (!ascii || std::ranges::count(glob, '*') > 6 || path.size() > 24) return;
  const bool below = glob.find_first_of("*?[") == kNone && path.starts_with(glob + '/');
  REQUIRE(Glob(glob).matches(path) == (below || plainly_matches(glob, path)), glob, " on ", path);
}

void check_overlap(const std::string& left, const std::string& right, const std::string& path) {
  const Glob a(left);
  const Glob b(right);
  const auto witness = a.overlap(b);
  REQUIRE(witness.has_value() == b.overlap(a).has_value(), left, " and ", right);
  if (!witness) {
    REQUIRE(!(could_exist(path) && a.matches(path) && b.matches(path)), left, " and ", right, " on ", path);
    return;
  }
  // Stray bytes from the two globs can join into a character, which errs on the safe side.
  if (contains(json_quote(concat(left, ' ', right)), "\\ufffd")) return;
  const auto claims = [&](const Glob& glob, const std::string& text) {
    return glob.matches(*witness) || text.starts_with(*witness + '/');
  };
  REQUIRE(could_exist(*witness) && claims(a, left) && claims(b, right), left, " and ", right, " on ",
          *witness);
}

void check(std::string_view input) {
  const auto left = evidence::normalise_glob(take_field(input));
  const auto right = evidence::normalise_glob(take_field(input));
  const auto path = take_field(input);
  if (could_exist(path)) {
    const auto suggested = evidence::glob_for(path);
    REQUIRE(Glob(sure(evidence::normalise_glob(suggested))).matches(path), suggested, " for ", path);
  }
  if (left) check_glob(*left, path);
  if (left && right) check_overlap(*left, *right, path);
}

Strings seeds() {
  return {fields({"src/**", "**/*.c", "src/a/b.c"}),
          fields({"./src/", "src\\parser", "src/parser/x"}),
          fields({"core/*", "core/db/*", "core/db"}),
          fields({"[!a-c]?", "[]^-]*", "]x"}),
          fields({"a/**/b*/", "a**b", "a/b/b"}),
          fields({"caf[é-ü]", "caf?", "café"}),
          fields({".*", "*.", ".\xFF."}),
          fields({"./!x", "./ a /", "\xEF\xBB\xBFmarked"}),
          fields({"{a,b}", "C:/x", " ~[x]{ "})};
}

const Registration kTarget{"globs",
                           {check, seeds, "** **/ /** ./ ../ [! [^ [a-z] [[:digit:]] \xEF\xBB\xBF é 😀"}};

}  // namespace
}  // namespace lanekeep::fuzz::globs
