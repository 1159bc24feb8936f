#include "evidence/patch/patch.hpp"

#include <array>
#include <charconv>
#include <set>

#include "common/sys/quote.hpp"
#include "evidence/git/objects.hpp"

namespace lanekeep::evidence {
namespace {

constexpr std::size_t kMostComparedLines = 400'000;

std::string in_octal(std::uint32_t number) {
  std::array<char, 12> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, 8).ptr};
}

// As git quotes it, and for a space too: unquoted, `a/x b/y b/x b/y` can be read in more than one way.
std::string patch_name(std::string_view prefix, std::string_view path) {
  std::string name(prefix);
  for (const unsigned char c : path) {
    if (c < ' ' || c > '~') {
      name += "\\" + in_octal(01000 + c).substr(1);
    } else {
      name.append(c == '"' || c == '\\' ? "\\" : "").append(1, static_cast<char>(c));
    }
  }
  return name.find_first_of(" \\") == std::string::npos ? name : concat('"', name, '"');
}

// No other line of a patch starts so.
constexpr std::string_view kPartStart = "diff --git ";

std::string first_line_for(std::string_view before, std::string_view after) {
  return concat(kPartStart, patch_name("a/", before), ' ', patch_name("b/", after), '\n');
}

struct Studied {
  std::string id;                   // In hex.
  std::optional<std::string> text;  // Unless it is binary, or too large to hold.
};

Result<Studied> study(const PatchSide& side, HashKind hash) {
  if (side.mode == 0) return Studied{std::string(2 * id_length(hash), '0'), ""};
  Hasher hasher(hash, "blob", side.size);
  Studied studied;
  if (side.size <= kLargestInMemory) studied.text.emplace().reserve(side.size);
  TRY(side.read([&](std::string_view piece) -> Result<> {
    hasher.add(piece);
    if (contains(piece, {"\0", 1})) studied.text.reset();
    if (studied.text) *studied.text += piece;
    return {};
  }));
  studied.id = to_hex(hasher.finish());
  return studied;
}

std::string mode_lines(std::uint32_t before, std::uint32_t after) {
  if (before == after) return "";
  if (before == 0) return concat("new file mode ", in_octal(after), '\n');
  if (after == 0) return concat("deleted file mode ", in_octal(before), '\n');
  return concat("old mode ", in_octal(before), "\nnew mode ", in_octal(after), '\n');
}

}  // namespace

Result<FilePatch> FilePatch::replacement(PatchSide before, PatchSide after, HashKind hash) {
  const PatchSide nothing{.path = after.path};
  auto patch = TRY(make(std::move(before), nothing, hash));
  auto addition = TRY(make(nothing, std::move(after), hash));
  patch.then_ = std::make_unique<FilePatch>(std::move(addition));
  return patch;
}

Result<FilePatch> FilePatch::make(PatchSide before, PatchSide after, HashKind hash) {
  if (before.mode != 0 && after.mode != 0 && (before.mode & S_IFMT) != (after.mode & S_IFMT)) {
    return replacement(std::move(before), std::move(after), hash);
  }
  const auto old_name = patch_name("a/", before.path);
  const auto new_name = patch_name("b/", after.path);
  FilePatch patch;
  patch.text_ = first_line_for(before.path, after.path) + mode_lines(before.mode, after.mode);
  if (before.path != after.path) {
    patch.text_ += concat("similarity index 100%\nrename from ", patch_name("", before.path), "\nrename to ",
                          patch_name("", after.path), '\n');
    return patch;
  }
  auto from = TRY(study(before, hash));
  auto to = TRY(study(after, hash));
  if (from.id == to.id) {
    if (before.mode == after.mode) patch.text_.clear();
    return patch;
  }
  // Where git converts line ends, it would look for the converted file under a binary patch. Text hunks that
  // hold a CR make it take the file as it is.
  if (from.text && !to.text && contains(*from.text, "\r\n"))
    return replacement(std::move(before), std::move(after), hash);
  patch.text_ += concat("index ", from.id, "..", to.id,
                        before.mode == after.mode ? " " + in_octal(after.mode) : "", '\n');
  if (!from.text || !to.text) {
    patch.text_ += "GIT binary patch\n";
    patch.literals_ = {std::move(after), std::move(before)};  // The second is for `git apply -R`.
  } else if (*from.text != *to.text) {
    patch.text_ += concat("--- ", before.mode == 0 ? "/dev/null" : old_name, "\n+++ ",
                          after.mode == 0 ? "/dev/null" : new_name, '\n');
    if (from.text->empty() || to.text->empty() ||
        count_lines(*from.text) + count_lines(*to.text) > kMostComparedLines) {
      patch.texts_.push_back(std::move(*from.text));
      patch.texts_.push_back(std::move(*to.text));
    } else {
      patch.hunks_ = TRY(diff_hunks(*from.text, *to.text));
    }
  }
  return patch;
}

Result<> copy_patch_without(int patch, const std::vector<Change>& changes, const Sink& sink) {
  std::set<std::string, std::less<>> unwanted;
  std::size_t longest = kPartStart.size();
  for (const auto& change : changes) {
    auto line = first_line_for(change.old_path.empty() ? change.path : change.old_path, change.path);
    longest = std::max(longest, line.size());
    unwanted.insert(std::move(line));
  }
  // A line is held back only until it is longer than any that could be unwanted.
  std::string held;
  bool wanted = true, at_start = true;
  TRY(read_pieces(patch, [&](std::string_view piece) {
    std::string rest;
    while (!piece.empty()) {
      const auto part = piece.substr(0, std::min(piece.find('\n'), piece.size() - 1) + 1);
      piece.remove_prefix(part.size());
      held += part;
      if (!held.ends_with('\n') && held.size() < longest) continue;
      if (at_start && held.starts_with(kPartStart)) wanted = !unwanted.contains(held);
      if (wanted) rest += held;
      at_start = held.ends_with('\n');
      held.clear();
    }
    return sink(rest);
  }));
  return wanted ? sink(held) : Result<>{};
}

Result<> FilePatch::write(const Sink& sink) const {
  TRY(sink(text_));
  if (!hunks_.empty()) TRY(sink(hunks_));
  if (!texts_.empty()) TRY(write_one_hunk(texts_[0], texts_[1], sink));
  for (const auto& side : literals_) TRY(write_literal(side, sink));
  return then_ ? then_->write(sink) : Result<>{};
}

}  // namespace lanekeep::evidence
