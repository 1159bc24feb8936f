#include "lane/workspace/transfer/flush.hpp"

#include <fcntl.h>

#include "common/sys/file.hpp"

namespace lanekeep::transfer {
namespace {

// Each costs a trip to the disk, where one trip for all also waits for other programs' writes.
constexpr std::size_t kMostFlushedSingly = 200;

Result<> flush_everything(const Tree& tree) {
  const auto root = TRY(open_file(tree.root(), O_RDONLY | O_DIRECTORY));
  if (flush_file_system(root.get()) != 0) return fail_errno("cannot write ", tree.root());
  return {};
}

}  // namespace

Result<> flush(const Tree& tree, const std::set<std::string>& paths) {
  if (paths.size() > kMostFlushedSingly) return flush_everything(tree);
  for (const auto& path : paths) {
    const auto status = tree.examine(path);
    if (status && (!*status || S_ISLNK((*status)->st_mode))) continue;
    const auto place = tree.place_of(path);
    const UniqueFd fd(place ? ::openat(place->folder.get(), place->name.c_str(),
                                       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                            : -1);
    if (!fd) return flush_everything(tree);  // Its owner may not read it.
    // Some file systems have no way to flush a folder.
    if (::fsync(fd.get()) != 0 && errno != EINVAL) return fail_errno("cannot write ", tree.full(path));
  }
  return {};
}

}  // namespace lanekeep::transfer
