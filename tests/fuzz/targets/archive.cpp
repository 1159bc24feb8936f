// The input is the archive that a VM sends back. Since a changed header rarely keeps its checksum, an input
// that starts with `+` lists the entries instead: each a type flag and name, then the content or target.
#include <fcntl.h>

#include <filesystem>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/tar/writer.hpp"
#include "common/wire/transfer_layout.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::archive {
namespace {

namespace fs = std::filesystem;
constexpr transfer::ResultLimits kLimits{.bytes = 1024, .entries = 24};

struct World {
  std::string root = scratch_folder();
  std::string outside = root + "/outside";
  std::string lane = root + "/a/b/lane";
  std::string file = scratch_folder() + "/archive";
  evidence::Baseline baseline = sure(evidence::Baseline::take(
      sure(git::repository_at(scratch_repository("mkdir src; echo 1 >src/a; echo 2 >top; echo 3 >secret\n"
                                                 "ln -s .. link; echo /build/ >.gitignore"))),
      scratch_folder()));
};

const World& world() {
  static const World made;
  return made;
}

// `@` stands for a folder outside the result, and in the list of deletions a comma for the NUL.
void write_entries(std::string_view list) {
  const auto fd = sure(open_file(world().file, O_WRONLY | O_CREAT | O_TRUNC));
  tar::Writer writer(fd.get());
  sure(writer.add({.name = "version"}, wire::layout::kResultVersion));
  const auto next = [&] {
    auto field = take_field(list);
    const auto at = field.find('@');
    return at == std::string::npos ? field : field.replace(at, 1, world().outside);
  };
  while (!list.empty()) {
    const auto kind = static_cast<tar::Kind>(list[0]);
    list.remove_prefix(1);
    tar::Entry entry{.name = next(), .kind = kind, .mode = 0755};
    auto content = next();
    if (entry.name == wire::layout::kDeleted) std::replace(content.begin(), content.end(), ',', '\0');
    if (kind == tar::Kind::kSymlink || kind == tar::Kind::kHardLink)
      entry.target = std::exchange(content, {});
    sure(writer.add(entry, content));
  }
  sure(writer.finish());
}

// The baseline with the result on top is a tree, and nothing in it is git's or hidden.
void check_accepted(const evidence::Overlay& overlay) {
  auto before = world().baseline.paths();
  std::set<std::string> paths(before.begin(), before.end());
  for (const auto& path : overlay.deleted) REQUIRE(path != "secret" && paths.erase(path) == 1, path);
  std::uint64_t bytes = 0;
  std::uint64_t entries = 0;
  for (const auto& found : fs::recursive_directory_iterator(overlay.root)) {
    const auto path = found.path().string().substr(overlay.root.size() + 1);
    REQUIRE(to_lower(name_of(path)) != ".git" && !is_within(path, "secret") && !path.starts_with("build/"),
            path);
    ++entries;
    const auto status = found.symlink_status();
    if (fs::is_directory(status)) continue;
    paths.insert(path);
    if (fs::is_symlink(status)) continue;
    REQUIRE(fs::is_regular_file(status) && found.hard_link_count() == 1, path);
    REQUIRE((status.permissions() & ~fs::perms::owner_all) == fs::perms::none, path);
    bytes += found.file_size();
  }
  REQUIRE(bytes <= kLimits.bytes && entries <= kLimits.entries);
  for (const auto& path : paths) {
    const auto below = paths.lower_bound(path + '/');
    REQUIRE(below == paths.end() || !is_within(*below, path), path);
  }
  sure(world().baseline.compare(overlay));
}

void check(std::string_view input) {
  const auto& [root, outside, lane, file, baseline] = world();
  if (input.starts_with('+')) {
    write_entries(input.substr(1));
  } else {
    sure(write_file(file, input));
  }
  sure(remove_tree(lane));
  sure(make_folders(outside));
  const auto fd = sure(open_file(file, O_RDONLY));
  Strings expected;
  const auto overlay = transfer::read_result(fd.get(), lane + "/result", baseline, Strings{"secret"}, kLimits,
                                             [&](tar::Reader& rest) {
                                               if (transfer::read_home(rest, world().lane + "/home", kLimits))
                                                 expected.emplace_back("home");
                                             });
  if (overlay) expected.emplace_back("result");
  REQUIRE(sure(list_folder(lane)) == expected);
  REQUIRE(sure(list_folder(outside)).empty());
  REQUIRE(sure(list_folder(root)).size() + sure(list_folder(root + "/a")).size() == 3);
  REQUIRE(sure(list_folder(parent_of(lane))).size() == 1);
  if (overlay) check_accepted(*overlay);
}

Strings seeds() {
  Strings inputs;
  for (const auto& entries : std::vector<Strings>{
           {"0tree/src/a", "new", "2tree/l", "@", "0deleted", "top,link,", "0tree/top/x", "", "0end", ""},
           {"2tree/l", "@", "0tree/l/x", "", "0end", ""},
           {"0tree/link/x", "", "0tree/build/x", "", "0tree/secret", "", "0end", ""},
           {"0tree/../../x", "", "0tree/@/x", ""},
           {"0tree/a/.GIT/config", "", "1tree/h", "top", "6tree/f", ""},
           {"0end", "", "5home/d", "", "0home/d/f", "x", "2home/l", "@", "0end", ""},
           {"0end", "", "2home/l", "@", "0home/l/x", "", "0end", ""},
           {"xpax", "19 path=tree/../up\n", "0tree/" + std::string(120, 'n'), "", "0end", ""}}) {
    write_entries(fields(entries));
    inputs.insert(inputs.end(), {'+' + fields(entries), sure(read_file(world().file))});
  }
  return inputs;
}

const Registration kTarget{
    "archive",
    {check, seeds,
     "0tree/ 2tree/ 0home/ 2home/ 5home/ 0deleted 0end ../ ./ .git git~1 \xE2\x80\x8C src "
     "src/a, link top secret build/ .gitignore path= linkpath= size= GNU.sparse.size="}};

}  // namespace
}  // namespace lanekeep::fuzz::archive
