#include "guard/kernel/id_range.hpp"

#include <fcntl.h>
#include <fts.h>
#include <sched.h>
#include <sys/stat.h>

#include <memory>

#include "common/sys/spawn.hpp"

namespace lanekeep::guard {
namespace {

Result<> map_by_root(const char* program, pid_t process, uid_t outside, uid_t inside, IdRange range) {
  const auto mapped = output_of({.argv = {program, concat(process), concat(inside), concat(outside), "1",
                                          concat(range.first), concat(range.first), concat(range.count)},
                                 .environment = Environment{}});
  if (!mapped) return fail("cannot give the lane ids for its containers: ", mapped.error().message);
  return {};
}

Result<> write_engine_map(int process, const char* name, uid_t root, IdRange range) {
  const UniqueFd file(::openat(process, name, O_WRONLY | O_CLOEXEC));
  const auto text = concat("0 ", root, " 1\n1 ", range.first, ' ', range.count, '\n');
  if (!file || ::write(file.get(), text.data(), text.size()) < 0)
    return fail_errno("cannot write the container engine's ", name);
  return {};
}

// A file that cannot be given back is reported by whoever then fails to read it.
void reclaim_below(std::string folder) {
  const std::array<char*, 2> roots{folder.data(), nullptr};
  const std::unique_ptr<FTS, int (*)(FTS*)> walk(::fts_open(roots.data(), FTS_PHYSICAL | FTS_XDEV, nullptr),
                                                 ::fts_close);
  while (const FTSENT* found = walk ? ::fts_read(walk.get()) : nullptr) {
    if (found->fts_info == FTS_DP || found->fts_info == FTS_NS) continue;
    if (found->fts_statp->st_uid != 0 || found->fts_statp->st_gid != 0)
      std::ignore = ::lchown(found->fts_accpath, 0, 0);
  }
}

}  // namespace

Result<> map_lane_ids(pid_t init, Ids outside, Ids inside, IdRange range) {
  TRY(map_by_root("/usr/bin/newuidmap", init, outside.uid, inside.uid, range));
  return map_by_root("/usr/bin/newgidmap", init, outside.gid, inside.gid, range);
}

Result<> map_engine_ids(int process, Ids user, IdRange range) {
  TRY(write_engine_map(process, "uid_map", user.uid, range));
  return write_engine_map(process, "gid_map", user.gid, range);
}

Result<> reclaim_files(int engine_namespace, const View& view) {
  if (::setns(engine_namespace, CLONE_NEWUSER) != 0 || ::chdir("/") != 0)
    return fail_errno("cannot take back the files that containers wrote");
  for (const auto& [path, entry] : view.entries()) {
    if (entry.kind == Kind::kWritable) reclaim_below(path);
  }
  return {};
}

}  // namespace lanekeep::guard
