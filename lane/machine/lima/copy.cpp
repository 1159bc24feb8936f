#include "lane/machine/lima/copy.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <set>

#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "common/tar/reader.hpp"
#include "common/tar/writer.hpp"
#include "image/builder/layer.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::vm {
namespace {

Result<> archive_tree(tar::Writer& writer, const std::string& path, const std::string& name, Copied& copied) {
  TRY(interruption::check());
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return fail_errno("cannot copy ", path);
  tar::Entry entry{.name = name, .mode = status.st_mode & 0777U, .modified = status.st_mtime};
  if (S_ISDIR(status.st_mode)) {
    entry.kind = tar::Kind::kFolder;
    TRY(writer.add(entry));
    for (const auto& child : TRY(list_folder(path))) {
      TRY(archive_tree(writer, path_join(path, child), path_join(name, child), copied));
    }
    return {};
  }
  ++copied.files;
  if (S_ISLNK(status.st_mode)) {
    entry.kind = tar::Kind::kSymlink;
    entry.target = TRY(read_link(path));
    return writer.add(entry);
  }
  if (!S_ISREG(status.st_mode)) return fail("cannot copy ", path, ": it is not a file, a folder or a link");
  entry.size = status.st_size;
  copied.bytes += entry.size;
  return writer.add_from(entry, TRY(open_file(path, O_RDONLY | O_NOFOLLOW)).get());
}

// An absolute path with no "." or ".." in it.
std::string in_guest(const std::string& path) {
  Strings names;
  for (auto& name : split(path_join(kGuestWorkFolder, path), '/')) {
    if (name == ".." && !names.empty()) names.pop_back();
    if (name != "." && name != "..") names.push_back(std::move(name));
  }
  return '/' + join(names, "/");
}

bool names_a_folder(std::string_view path) {
  return path.ends_with('/') || name_of(path) == "." || name_of(path) == "..";
}

std::optional<std::string_view> fault_in(const tar::Entry& entry, const std::string& path,
                                         const std::string& name) {
  if (!is_within(path, name)) return "is not what was asked for";
  if (entry.kind != tar::Kind::kFile && entry.kind != tar::Kind::kFolder &&
      entry.kind != tar::Kind::kSymlink) {
    return "is not a file, a folder or a symlink";
  }
  if (entry.kind == tar::Kind::kFile && (entry.mode & (S_ISUID | S_ISGID)) != 0)
    return "has a setuid or setgid bit";
  return transfer::path_fault(path);
}

}  // namespace

Result<Copied> extract(int fd, const std::string& name, const std::string& folder, std::uint64_t most_bytes) {
  const auto tree = TRY(transfer::Tree::open(folder));
  auto reader = TRY(tar::Reader::open(fd, interruption::check));
  Copied copied;
  std::set<std::string> folders{"."};
  while (const auto entry = TRY(reader.next())) {
    auto path = entry->name.substr(entry->name.starts_with("./") ? 2 : 0);
    if (path.ends_with('/')) path.pop_back();
    auto fault = fault_in(*entry, path, name);
    if (!fault && !folders.contains(parent_of(path))) fault = "does not lie in a folder of the archive";
    if (fault) return fail("the VM's archive is refused: '", path.substr(0, 200), "' ", *fault);
    if (entry->size > most_bytes - copied.bytes) {
      return fail("there is more than ", format_size(most_bytes), " to copy; allow more with --max-size");
    }
    if (constexpr auto kMost = transfer::ResultLimits{}.entries; copied.files + folders.size() > kMost) {
      return fail("there are more than ", kMost, " files and folders to copy; copy them in parts");
    }
    copied.bytes += entry->size;
    if (entry->kind == tar::Kind::kFolder) {
      const auto place = TRY(tree.place_of(path));
      if (::mkdirat(place.folder.get(), place.name.c_str(), 0777) != 0)
        return fail_errno("cannot make ", path);
      folders.insert(path);
      continue;
    }
    ++copied.files;
    if (entry->kind == tar::Kind::kSymlink) {
      TRY(tree.create_link(path, entry->target));
      continue;
    }
    const auto file = TRY(tree.create_file(path, (entry->mode & 0777U) | S_IRUSR));
    for (auto piece = TRY(reader.piece()); !piece.empty(); piece = TRY(reader.piece())) {
      TRY(write_all(file.get(), piece));
    }
  }
  return copied;
}

Result<Copied> copy_in(const Entry& entry, GuestUser user, const std::string& source,
                       const std::string& destination) {
  const auto real = TRY(real_path(source));
  const auto name = name_of(names_a_folder(source) ? real : source);
  Copied copied{in_guest(names_a_folder(destination) ? path_join(destination, name) : destination)};
  const auto& target = copied.destination;
  TRY(exchange(entry, user, {image::kRootHelper, "receive", parent_of(target)}, [&](int fd) -> Result<> {
    tar::Writer writer(fd);
    TRY(archive_tree(writer, real, name_of(target), copied));
    return writer.finish();
  }));
  return copied;
}

Result<Copied> copy_out(const Entry& entry, GuestUser user, const std::string& source,
                        const std::string& destination, std::uint64_t most_bytes) {
  const auto from = in_guest(source);
  const auto name = name_of(from);
  if (const auto fault = transfer::path_fault(name)) return fail("cannot copy ", from, " out: it ", *fault);
  const auto target = names_a_folder(destination) ? path_join(destination, name) : destination;
  TRY(make_folders(parent_of(target), 0777));
  const auto draft = TRY(TempFolder::make(parent_of(target) + "/.lane-copy-"));
  Copied copied;
  TRY(exchange(entry, user, {image::kRootHelper, "send", parent_of(from), name}, [&](int fd) -> Result<> {
    copied = TRY(extract(fd, name, draft.path(), most_bytes));
    // tar pads its archive, and fails if nobody reads that.
    (void)read_all(fd, 1 << 20);
    return {};
  }));
  if (::rename(path_join(draft.path(), name).c_str(), target.c_str()) != 0) {
    return fail("cannot write ", target, ": ", std::strerror(errno), "; name a path that is not there yet");
  }
  copied.destination = target;
  return copied;
}

}  // namespace lanekeep::vm
