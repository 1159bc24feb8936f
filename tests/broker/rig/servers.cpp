#include "tests/broker/rig/servers.hpp"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>

namespace lanekeep::test {
namespace {

// The cover lives on a tmpfs, since nothing can be mounted over one that was unlinked, as the guard must.
Result<> cover(const std::string& path, std::string_view content) {
  const auto folder = TRY(TempFolder::make("/tmp/lanekeep-test-"));
  const auto cover = folder.path() + "/cover";
  if (::mount("tmpfs", folder.path().c_str(), "tmpfs", 0, nullptr) != 0) return fail_errno("cannot mount");
  TRY(write_file(cover, content, 0644));
  if (::mount(cover.c_str(), path.c_str(), nullptr, MS_BIND, nullptr) != 0 ||
      ::umount2(folder.path().c_str(), MNT_DETACH) != 0) {
    return fail_errno("cannot cover ", path);
  }
  return {};
}

Result<> enter_sealed_network() {
  const auto uid = ::geteuid();
  const auto gid = ::getegid();
  if (::unshare(CLONE_NEWNET | CLONE_NEWNS | (uid == 0 ? 0 : CLONE_NEWUSER)) != 0)
    return fail_errno("cannot unshare");
  if (uid != 0) {
    TRY(write_file("/proc/self/setgroups", "deny"));
    TRY(write_file("/proc/self/uid_map", concat(uid, ' ', uid, " 1")));
    TRY(write_file("/proc/self/gid_map", concat(gid, ' ', gid, " 1")));
  }
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0)
    return fail_errno("cannot own the mounts");
  TRY(cover("/etc/hosts",
            "127.0.0.1 localhost api.lane.test other.lane.test xn--bcher-kva.lane.test unlisted.test\n"));
  TRY(cover("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n"));

  const UniqueFd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq loopback{};
  std::strcpy(loopback.ifr_name, "lo");
  loopback.ifr_flags = IFF_UP;
  if (::ioctl(socket.get(), SIOCSIFFLAGS, &loopback) != 0) return fail_errno("cannot raise the loopback");
  return {};
}

}  // namespace

void seal_network() {
  static const auto sealed = enter_sealed_network();
  must(sealed);
}

Servers::Servers(Workspace& space) : space_(space) {
  const auto folder = space.root() + "/servers";
  space.environment["SERVERS"] = folder;
  space.environment["CA"] = folder + "/ca.pem";
  space.write(folder + "/servers.py", must(read_file(source_path("tests/broker/rig/servers.py"))));
  auto input = must(make_pipe());
  auto output = must(make_pipe());
  auto program = space.shell("mkdir $SERVERS/www && exec python3 -I $SERVERS/servers.py $SERVERS");
  program.streams = {input.read.get(), output.write.get(), 2};
  process_ = must(spawn(program));
  lifeline_ = std::move(input.write);
  output.write.reset();
  for (const auto& assignment : split(trim(must(read_all(output.read.get()))), ' ')) {
    const auto sides = split(assignment, '=');
    space.environment[sides.at(0)] = sides.at(1);
  }
  if (!space.environment.contains("HTTP")) throw std::runtime_error("the test's servers did not start");
}

std::string Servers::expand(std::string text) const {
  for (const auto& [name, value] : space_.environment) {
    const auto slot = concat('{', name, '}');
    for (auto at = text.find(slot); at != std::string::npos; at = text.find(slot))
      text.replace(at, slot.size(), value);
  }
  return text;
}

}  // namespace lanekeep::test
