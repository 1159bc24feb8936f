// A lane's HOME, back from a VM. The host only stores it, for the lane's next run, so it may hold `.git`.
#include <fcntl.h>

#include <array>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "common/wire/transfer_layout.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {
namespace {

Result<> store_in_home(tar::Reader& reader, const Tree& home, const std::string& path,
                       const tar::Entry& entry) {
  // Each folder has an entry of its own, so that the count of entries bounds the folders too.
  const auto place = TRY(home.place_of(path));
  const mode_t mode = entry.mode & 0777;
  if (entry.kind == tar::Kind::kSymlink) return home.create_link(path, entry.target);
  if (entry.kind == tar::Kind::kFolder) {
    if (::mkdirat(place.folder.get(), place.name.c_str(), mode | S_IRWXU) == 0) return {};
    return fail_errno("cannot make ", path);
  }
  if (entry.kind != tar::Kind::kFile) return fail(path, " is no file, folder or symlink");

  const auto file = TRY(home.create_file(path, mode | S_IRUSR));
  for (auto piece = TRY(reader.piece()); !piece.empty(); piece = TRY(reader.piece()))
    TRY(write_all(file.get(), piece));
  // Agents find their latest conversation by this.
  const std::array<timespec, 2> times{{{.tv_nsec = UTIME_OMIT}, {.tv_sec = entry.modified}}};
  ::futimens(file.get(), times.data());
  return {};
}

}  // namespace

Result<> read_home(tar::Reader& reader, const std::string& folder, const ResultLimits& limits) {
  const auto draft = TRY(TempFolder::make(folder + ".draft-"));
  const auto home = TRY(Tree::open(draft.path()));
  for (auto left = limits;; --left.entries) {
    const auto entry = TRY(reader.next());
    if (!entry) return fail("it is cut short");
    if (entry->name == wire::layout::kEnd && entry->size == 0) break;
    if (left.entries == 0) return fail("it has more than ", limits.entries, " files and folders");
    if (entry->size > left.bytes) return fail("it is larger than ", format_size(limits.bytes));
    left.bytes -= entry->size;
    if (!entry->name.starts_with(wire::layout::kHome))
      return fail("it has an entry that is no part of a HOME");
    const auto path = entry->name.substr(wire::layout::kHome.size());
    if (const auto fault = shape_fault(path)) return fail("an entry ", *fault);
    TRY(store_in_home(reader, home, path, *entry));
  }
  TRY(reader.next());  // Takes the closing blocks, so that the sender meets no closed pipe.
  return swap_in(draft.path(), folder);
}

}  // namespace lanekeep::transfer
