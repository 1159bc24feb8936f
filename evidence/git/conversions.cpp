#include "evidence/git/conversions.hpp"

#include "common/git/wildcard.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "evidence/git/plumbing.hpp"

namespace lanekeep::evidence {
namespace {

// Converting line ends changes a file's size, so one as long as its blob was left alone. Asking git for the
// sizes is quicker than reading the files, unless they are few. Those that it does not clear stay suspects.
std::vector<const IndexEntry*> with_their_blobs_size(const Checkout& checkout,
                                                     const std::vector<const IndexEntry*>& entries) {
  constexpr std::size_t kWorthAsking = 300;
  constexpr std::size_t kBatch = 200'000;
  std::vector<const IndexEntry*> same;
  std::uint64_t bytes = 0;
  for (const auto* entry : entries) bytes += entry->stamp().size;
  if (entries.size() < kWorthAsking && bytes < std::size_t{2} << 20) return same;
  for (std::size_t start = 0; start < entries.size(); start += kBatch) {
    const auto batch = std::span(entries).subspan(start, std::min(kBatch, entries.size() - start));
    std::string ids;
    for (const auto* entry : batch) ids.append(to_hex(entry->id())).append("\n");
    const auto sizes =
        plumbing(checkout, {"cat-file", "--batch-check=%(objectsize)", "--buffer"}, Match::kRequired, ids)
            .value_or("");
    std::string_view rest = sizes;
    for (const auto* entry : batch) {
      if (parse_number(take_until(rest, '\n')) == entry->stamp().size) same.push_back(entry);
    }
  }
  return same;
}

}  // namespace

Conversions::Conversions(const Checkout& checkout, const Index& index) : first_(index.entries.data()) {
  const auto add_file = [&](std::string_view folder, const std::string& path) {
    add_attributes(folder, text_if_any(path).value_or(""));
  };
  const auto& worktree = checkout.repository.worktree;
  if (checkout.auto_crlf) add_attributes("", "* text");
  add_file("", "/etc/gitattributes");
  add_file("", checkout.attributes_file);
  add_file("", worktree + "/.gitattributes");
  for (const auto& entry : index.entries) {
    if (entry.path.ends_with("/.gitattributes"))
      add_file(parent_of(entry.path), path_join(worktree, entry.path));
  }
  add_file("", checkout.shared("info/attributes"));
  if (!any_) return;

  suspects_.resize(index.entries.size());
  std::vector<const IndexEntry*> texts;
  for (const auto& entry : index.entries) {
    if (!S_ISREG(entry.mode())) continue;
    const bool filtered = filtered_.match(entry.path, false);
    const bool text = !filtered && line_ends_.match(entry.path, false) && !in_lfs(entry.path);
    suspects_[&entry - first_] = filtered || text;
    if (text && !entry.skip_worktree()) texts.push_back(&entry);
  }
  for (const auto* entry : with_their_blobs_size(checkout, texts)) suspects_[entry - first_] = false;
}

void Conversions::add_attributes(std::string_view folder, std::string_view text) {
  std::string line_ends;
  std::string filtered;
  std::string lfs;
  for (auto rest = without_bom(text); !rest.empty();) {
    std::string line(trim(take_until(rest, '\n')));
    std::replace(line.begin(), line.end(), '\t', ' ');
    if (line.empty() || line[0] == '#' || line[0] == '!') continue;
    const auto words = split(line, ' ');
    // Where a macro or a quoted pattern applies is not worked out: it might anywhere.
    const bool plain = line[0] != '"' && !line.starts_with("[attr]");
    const auto pattern = (plain ? words[0] : "*") + "\n";
    for (const auto& word : std::span(words).subspan(1)) {
      if (git::fits_any("text text=* eol=* crlf crlf=*", word)) line_ends += pattern;
      if (word == "filter=lfs" && plain) {
        lfs += pattern;
        continue;
      }
      if (git::fits_any("filter=* ident working-tree-encoding=*", word)) filtered += pattern;
      if (git::fits_any("filter=* -filter !filter", word) && plain) lfs += "!" + pattern;
    }
  }
  any_ = any_ || !line_ends.empty() || !filtered.empty();
  line_ends_ = line_ends_.with(folder, line_ends);
  filtered_ = filtered_.with(folder, filtered);
  lfs_ = lfs_.with(folder, lfs);
}

std::string lfs_pointer(std::string_view sha256, std::uint64_t size) {
  return concat("version https://git-lfs.github.com/spec/v1\noid sha256:", to_hex(sha256), "\nsize ", size,
                '\n');
}

}  // namespace lanekeep::evidence
