#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "guest/transfer/transfer.hpp"

namespace lanekeep::guest {

Result<> claim(const std::string& worktree, const std::string& state) {
  struct stat owner {};
  if (::stat(state.c_str(), &owner) != 0) return fail_errno("cannot find ", state);
  if (owner.st_uid == 0) return fail(state, " belongs to root, and not to the agent; run `lane image build`");
  if (!make_folders(parent_of(worktree), 0755) || ::mkdir(worktree.c_str(), 0755) != 0)
    return tl::unexpected(Error{"the image has something of its own at " + worktree, ENOTEMPTY});
  if (::chown(worktree.c_str(), owner.st_uid, owner.st_gid) != 0 || ::setgroups(0, nullptr) != 0 ||
      ::setgid(owner.st_gid) != 0 || ::setuid(owner.st_uid) != 0)
    return fail_errno("cannot give ", worktree, " to the agent");
  return {};
}

}  // namespace lanekeep::guest
