#include "guard/kernel/stand_in.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "common/sys/file.hpp"
#include "guard/kernel/mount_calls.hpp"

namespace lanekeep::guard {
namespace {

constexpr int kNobody = 65534;

Result<> write_maps(pid_t pid, const std::string& users, const std::string& groups) {
  TRY(write_kernel_file(concat("/proc/", pid, "/uid_map"), users));
  return write_kernel_file(concat("/proc/", pid, "/gid_map"), groups);
}

// Root's files become those of `id`. The owners below it stay as they are.
std::string root_as(unsigned id) { return concat("0 ", id, " 1\n1 1 ", id - 1); }

// A mount takes its map of owners from a user namespace, which takes a process to make.
Result<UniqueFd> make_owner_map(Ids ids) {
  auto hold = TRY(make_pipe());
  const pid_t child = fork_into(CLONE_NEWUSER);
  if (child < 0) return fail_errno("cannot make a user namespace");
  if (char none = 0; child == 0) {
    hold.write.reset();
    ::_exit(static_cast<int>(::read(hold.read.get(), &none, 1)));
  }
  auto map = write_maps(child, root_as(ids.uid), root_as(ids.gid)).and_then([&] {
    return open_file(concat("/proc/", child, "/ns/user"), O_RDONLY);
  });
  ::kill(child, SIGKILL);
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return map;
}

}  // namespace

std::optional<StandIn> StandIn::make(const Layout& layout) {
  StandIn made;
  made.ids_ = {layout.identity.uid, layout.identity.gid};
  const auto map = make_owner_map(made.ids_);
  if (!map) return std::nullopt;
  for (const auto& [path, entry] : layout.view.entries()) {
    const bool writable = entry.kind == Kind::kWritable;
    if (!writable && entry.kind != Kind::kReadOnly && entry.kind != Kind::kGitFolder) continue;
    if (path == "/etc") continue;  // Of which the lane then reads what any user can.
    auto tree = clone_with_owners(entry.source, writable ? Access::kWritable : Access::kReadOnly, map->get());
    if (tree) {
      made.trees_.emplace(path, std::move(*tree));
    } else if (entry.kind != Kind::kReadOnly || path == layout.worktree || (entry.sockets && entry.folder)) {
      return std::nullopt;
    }
  }
  return made;
}

ReadyTrees StandIn::trees() const {
  ReadyTrees trees;
  for (const auto& [path, tree] : trees_) trees.emplace(path, tree.get());
  return trees;
}

// Root is mapped so that the first process's capabilities reach root's folders while it builds the view.
Result<> StandIn::map_users_of(pid_t init) const {
  const auto map = [](unsigned id) { return concat(id, ' ', id, " 1\n", kNobody, " 0 1"); };
  return write_maps(init, map(ids_.uid), map(ids_.gid));
}

Result<> StandIn::become() const {
  // Not through libc, which would signal the threads that it believes this copy of the caller still has.
  if (::syscall(SYS_setgroups, 0, nullptr) != 0 ||
      ::syscall(SYS_setresgid, ids_.gid, ids_.gid, ids_.gid) != 0 ||
      ::syscall(SYS_setresuid, ids_.uid, ids_.uid, ids_.uid) != 0) {
    return fail_errno("cannot become the lane's user");
  }
  // Opening /dev/stdout takes leave from the pipe's owner.
  for (const int stream : {0, 1, 2}) {
    if (read_link(concat("/proc/self/fd/", stream)).value_or("").starts_with("pipe:"))
      std::ignore = ::fchown(stream, ids_.uid, ids_.gid);
  }
  return {};
}

}  // namespace lanekeep::guard
