#include "lane/workspace/transfer/duplicate.hpp"

#include <fcntl.h>

#include <array>

#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/pieces.hpp"
#include "evidence/tree/clone.hpp"
#include "lane/workspace/transfer/flush.hpp"

namespace lanekeep::transfer {
namespace {

// A lane can leave a file that not even its owner may read.
Result<UniqueFd> open_whatever_its_mode(const Tree& tree, const std::string& path, const Access& access) {
  auto file = tree.open_to_read(path);
  if (file || file.error().code != EACCES) return file;
  TRY(tree.set_access({path, {access.permissions | S_IRUSR, access.user, access.group}}));
  file = tree.open_to_read(path);
  TRY(tree.set_access({path, access}));
  return file;
}

Result<> copy_regular_file(const Tree& from, const std::string& from_path, const struct stat& status,
                           const Tree& to, const std::string& to_path) {
  const auto source = TRY(open_whatever_its_mode(from, from_path, Access::from(status)));
  auto copy = TRY(to.create_file(to_path, 0600));
  TRY(copy_bytes(source.get(), copy.get(), to.full(to_path)));
  const std::array times{status.st_atim, status.st_mtim};
  if (::futimens(copy.get(), times.data()) != 0 || ::close(copy.release()) != 0)
    return fail_errno("cannot write ", to.full(to_path));
  return {};
}

enum class HardLinks { kWherePossible, kNever };

Result<> duplicate_within(const Tree& from, const std::string& from_path, const Tree& to,
                          const std::string& to_path, std::set<std::string>& made, HardLinks links) {
  const auto status = TRY(from.examine(from_path));
  if (!status) return fail(from.full(from_path), " is gone");
  made.insert(to_path);
  if (S_ISDIR(status->st_mode)) {
    TRY(to.create_folder(to_path));
    for (const auto& name : TRY(list_folder(from.full(from_path))))
      TRY(duplicate_within(from, path_join(from_path, name), to, path_join(to_path, name), made, links));
    const std::array times{status->st_atim, status->st_mtim};
    ::utimensat(AT_FDCWD, to.full(to_path).c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
  } else {
    const auto old_name = TRY(from.place_of(from_path));
    const auto new_name = TRY(to.place_of(to_path));
    if (links == HardLinks::kWherePossible && ::linkat(old_name.folder.get(), old_name.name.c_str(),
                                                       new_name.folder.get(), new_name.name.c_str(), 0) == 0)
      return {};
    if (S_ISLNK(status->st_mode)) return to.create_link(to_path, TRY(from.link_target(from_path)));
    if (S_ISREG(status->st_mode)) {
      TRY(copy_regular_file(from, from_path, *status, to, to_path));
    } else if (::mknod(to.full(to_path).c_str(), status->st_mode, 0) != 0) {
      return fail_errno("cannot make ", to.full(to_path));
    }
  }
  TRY(to.set_access({to_path, Access::from(*status)}));
  return {};
}

}  // namespace

Result<> copy_bytes(int from, int to, const std::string& name_in_errors) {
  if (evidence::clone_file(from, to)) return {};
  off_t size = 0;
  bool ends_in_hole = false;
  TRY(for_each_piece(from, name_in_errors, [&](std::string_view piece) -> Result<> {
    TRY(interruption::check());
    size += std::ssize(piece);
    ends_in_hole = piece[0] == '\0' && std::memcmp(piece.data(), piece.data() + 1, piece.size() - 1) == 0;
    if (ends_in_hole ? ::lseek(to, size, SEEK_SET) == size : write_all(to, piece).has_value()) return {};
    return fail_errno("cannot write ", name_in_errors);
  }));
  if (ends_in_hole && ::ftruncate(to, size) != 0) return fail_errno("cannot write ", name_in_errors);
  return {};
}

Result<> duplicate(const Tree& from, const std::string& from_path, const Tree& to, const std::string& to_path,
                   std::set<std::string>& made) {
  for (auto& folder : folders_above(to_path)) {
    if (!made.contains(folder)) TRY(to.create_folder(folder));
    made.insert(std::move(folder));
  }
  return duplicate_within(from, from_path, to, to_path, made, HardLinks::kWherePossible);
}

Result<> copy_apart(const Tree& from, const Tree& to, const std::string& path) {
  std::set<std::string> made;
  return duplicate_within(from, path, to, path, made, HardLinks::kNever);
}

Result<> copy_into(const std::string& path, const std::string& folder) {
  TRY(make_folders(folder));
  const auto to = TRY(Tree::open(folder));
  std::set<std::string> made{""};
  TRY(duplicate(TRY(Tree::open(parent_of(path))), name_of(path), to, name_of(path), made));
  return flush(to, made);
}

Result<> copy_over(const std::string& path, const std::string& target) {
  const auto draft = TRY(TempFolder::make(target + ".draft-"));
  TRY(copy_into(path, draft.path()));
  TRY(swap_in(path_join(draft.path(), name_of(path)), target));
  return flush(TRY(Tree::open(parent_of(target))), {""});
}

}  // namespace lanekeep::transfer
