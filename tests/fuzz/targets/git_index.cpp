// The input is git's index. After `SHARED` comes the shared index that a split one links to.
#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "evidence/git/state.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::git_index {
namespace {

using evidence::HashKind;
using evidence::Index;
using evidence::IndexEntry;
constexpr std::string_view kShared = "SHARED";
constexpr std::size_t kIdLength = 20;

const std::string& folder() {
  static const auto made = scratch_folder();
  return made;
}

// The entries as an index of version 3, with no extension.
std::string plainly_written(const Index& index, HashKind hash) {
  auto bytes = "DIRC" + big_endian(3, 4) + big_endian(index.entries.size(), 4);
  for (const auto& entry : index.entries) {
    const auto one = concat(std::string_view(entry.fields, 40), entry.id(),
                            big_endian(entry.flags | 0x4000, 2), big_endian(entry.more_flags, 2), entry.path);
    bytes += one + std::string(8 - one.size() % 8, '\0');
  }
  return bytes + std::string(id_length(hash), '\0');
}

void check_accepted(const Index& index, HashKind hash) {
  const auto& entries = index.entries;
  for (const auto& entry : entries) {
    REQUIRE(find_entry(entries, 0, entry.path) ==
            &*std::ranges::find(entries, entry.path, &IndexEntry::path));
    const auto above = entry.path.substr(0, entry.path.rfind('/') + 1);
    const auto below = [&](const IndexEntry& other) { return other.path.starts_with(above); };
    REQUIRE(std::ssize(entries_under(entries, 0, above)) == std::ranges::count_if(entries, below), above);
    (void)entry.stamp();
  }
  // Neither the version nor a split changes what is staged.
  const auto before = evidence::IndexState::of(index, 0);
  static const auto other = scratch_folder();
  sure(write_file(other + "/index", plainly_written(index, hash)));
  const auto after = evidence::IndexState::of(sure(Index::read(other, hash)), 0);
  REQUIRE(before.entries == after.entries && before.flags == after.flags);
}

void check(std::string_view input) {
  const auto own = input.substr(0, input.find(kShared));
  sure(write_file(folder() + "/index", own));
  const auto link = std::min(own.rfind("link"), own.size()) + 8;
  const auto shared =
      concat(folder(), "/sharedindex.", to_hex(own.substr(std::min(link, own.size()), kIdLength)));
  if (own != input) sure(write_file(shared, input.substr(own.size() + kShared.size())));
  for (const auto hash : {HashKind::kSha1, HashKind::kSha256}) {
    if (const auto index = Index::read(folder(), hash)) check_accepted(*index, hash);
  }
  ::unlink(shared.c_str());
}

Strings seeds() {
  Strings inputs;
  for (const auto* script : {
           "git write-tree",
           "touch new; git add -N new; git update-index --skip-worktree top",
           "git update-index --index-version 4",
           ("git config splitIndex.maxPercentChange 100; git update-index --split-index\n"
            "echo 2 >top; touch new; rm a/one; git add -A; { printf SHARED; cat .git/sharedindex.*; } "
            ">>.git/index"),
           "git commit -qm one; git sparse-checkout set --sparse-index none",
           "rm -r .git; git init -q --template= --object-format=sha256; git add .",
       }) {
    const auto repository = scratch_repository("mkdir a; touch a/one a/other top; git add .\n"s + script);
    inputs.push_back(sure(read_file(repository + "/.git/index")));
  }
  return inputs;
}

const Registration kTarget{"git_index", {check, seeds, "DIRC TREE link sdir REUC SHARED"}};

}  // namespace
}  // namespace lanekeep::fuzz::git_index
