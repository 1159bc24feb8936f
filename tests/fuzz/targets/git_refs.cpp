// The input is a git folder's HEAD, packed-refs, main branch, ORIG_HEAD and reflog.
#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "evidence/git/refs.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::git_refs {
namespace {

const std::string kId(40, 'a');
const std::string kEntry =
    concat(kId, ' ', std::string(40, 'b'), " A <a@example.com> 1 +0000\tcommit: new\n");

void check_refs(const evidence::Checkout& checkout, const std::string& packed, const std::string& loose) {
  const auto refs = sure(read_refs(checkout));
  REQUIRE(refs.at("refs/heads/main") == trim(loose.substr(0, 4096)), "a loose ref comes before a packed one");
  for (const auto& line : split(packed, '\n')) {
    const bool is_ref = line.find_first_not_of("0123456789abcdef") == kId.size() && line[kId.size()] == ' ';
    REQUIRE(!is_ref || refs.contains(line.substr(kId.size() + 1)), line);
  }
  const auto head = read_head(checkout, refs);
  if (!head) return;
  REQUIRE(head->id.empty() ? !head->ref.empty() : head->id.size() == kId.size());
  REQUIRE(head->ref.empty() || head->id == (refs.contains(head->ref) ? refs.at(head->ref) : ""));
}

// Whatever a reflog held, an entry that git adds to it is seen.
void check_reflog(std::string_view log) {
  const auto mark = evidence::ReflogMark::of(log);
  REQUIRE(mark.gained_in(log).has_value() || !log.ends_with('\n'));
  if (!log.ends_with('\n')) return;
  REQUIRE(mark.gained_in(log) == "");
  const auto longer = concat(log, kEntry);
  REQUIRE(mark.gained_in(longer) == kEntry);
  const auto entries = evidence::reflog_entries(longer);
  REQUIRE(entries.size() == mark.entries + 1 && entries.back().id == std::string(40, 'b') &&
          entries.back().message == "commit: new");
}

void check(std::string_view input) {
  static const auto folder = scratch_folder();
  sure(make_folders(folder + "/refs/heads"));
  Strings texts;
  for (const auto* name : {"/HEAD", "/packed-refs", "/refs/heads/main", "/ORIG_HEAD"}) {
    sure(write_file(folder + name, texts.emplace_back(take_field(input))));
  }
  check_refs({.repository = {folder, folder, folder}}, texts[1], texts[2]);
  check_reflog(input);
}

Strings seeds() {
  const auto packed =
      concat("# pack-refs with: peeled\n", kId, " refs/heads/main\n", kId, " refs/tags/v1\n^", kId, '\n');
  return {fields({"ref: refs/heads/main\n", packed, kId + '\n', kId, kEntry + kEntry}),
          fields({kId + '\n', "", "ref: ORIG_HEAD", "ref: refs/heads/main", kId + " no message\t\n"}),
          fields({"ref:refs/heads/unborn", packed, "", "", ""})};
}

const Registration kTarget{"git_refs",
                           {check, seeds, "ref: refs/heads/main refs/tags/v1 ORIG_HEAD (unreadable) \r\n"}};

}  // namespace
}  // namespace lanekeep::fuzz::git_refs
