#include "tests/soak/small_disk.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "common/sys/path.hpp"
#include "tests/broker/rig/servers.hpp"

namespace lanekeep::test {
namespace {

void mount_tmpfs(const std::string& folder, std::size_t mebibytes) {
  if (::mount("tmpfs", folder.c_str(), "tmpfs", 0, concat("size=", mebibytes, 'm').c_str()) != 0)
    must<void>(fail_errno("cannot mount ", folder));
}

}  // namespace

SmallDiskSpace::SmallDiskSpace(User user, std::size_t mebibytes) : Workspace((seal_network(), user)) {
  init_repo();
  ok("mkdir ../disk");
  mount_tmpfs(disk(), mebibytes);
  for (const std::string folder : {"/tmp", "/dev/shm"}) {
    if (is_within(install().root, folder) || is_within(root(), folder)) continue;
    mount_tmpfs(covered_.emplace_back(folder), 16);
  }
  environment["LANEKEEP_HOME"] = state();
  mounts_ = must(read_file("/proc/self/mountinfo"));
}

SmallDiskSpace::~SmallDiskSpace() {
  EXPECT_EQ(::umount(disk().c_str()), 0) << "something still uses the disk";
  for (const auto& folder : covered_) ::umount2(folder.c_str(), MNT_DETACH);
}

void SmallDiskSpace::clone(const std::string& name) const {
  ok(concat("git clone -q --template= . ../disk/", name));
}

void SmallDiskSpace::fill(std::size_t spare_pages) const {
  const auto filler = must(open_file(disk() + "/filler", O_WRONLY | O_CREAT));
  off_t size = ::lseek(filler.get(), 0, SEEK_END);
  // Others write meanwhile, so by halves.
  for (struct statvfs room{}; ::fstatvfs(filler.get(), &room) == 0 && room.f_bavail > spare_pages;) {
    const auto more = static_cast<off_t>((room.f_bavail - spare_pages + 1) / 2 * room.f_bsize);
    if (::fallocate(filler.get(), 0, size, more) == 0) size += more;
  }
}

void SmallDiskSpace::make_room() const { must(remove_tree(disk() + "/filler")); }

Strings SmallDiskSpace::litter() const {
  // A temporary name ends in six random characters. A lane's HOME and its private git are its own affair, and
  // the lock file of a sign-in stays for good.
  auto found = split(ok(concat("find ", disk(),
                               " -name home -prune -o -path '*/copy/git' -prune -o -name codex.lock -o "
                               "-regextype posix-extended -regex ",
                               R"('.*(-[A-Za-z0-9]{6}|\.lock|\.new|\.before|/locked)' -print -prune)")),
                     '\n');
  for (const auto& folder : covered_) {
    for (const auto& name : must(list_folder(folder))) found.push_back(path_join(folder, name));
  }
  struct stat status {};
  ::stat(disk().c_str(), &status);
  std::array<char, 32> device{};
  std::snprintf(device.data(), device.size(), " %02x:%02x:", major(status.st_dev), minor(status.st_dev));
  for (const auto& lock : split(must(read_file("/proc/locks")), '\n')) {
    if (contains(lock, device.data())) found.push_back("the lock " + lock);
  }
  for (const auto& mount : split(must(read_file("/proc/self/mountinfo")), '\n')) {
    if (!contains(mounts_, mount)) found.push_back("the mount " + mount);
  }
  return found;
}

}  // namespace lanekeep::test
