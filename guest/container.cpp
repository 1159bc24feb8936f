#include "guest/container.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <poll.h>
#include <algorithm>
#include "common/git/wildcard.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "guard/container.hpp"
#include "guard/kernel/privileges.hpp"

namespace lanekeep::guest {
namespace {

constexpr const char* kHolderName = "lane-holder";

// No other folder at the image's top is the engine's, or ours.
constexpr std::string_view kNotTheImage = "dev proc sys run tmp lane .lanekeep";
// What an engine or a cluster sets, and the image did not.
constexpr std::string_view kEnginesVariables = "KUBERNETES_* HOSTNAME container TERM";

// Every process of this user's in the container, but this one and the first. False if there was none.
bool kill_the_others() { return ::kill(-1, SIGKILL) == 0; }

bool is_own_container() { return trim(read_file("/proc/1/comm").value_or("")) == kHolderName; }

Result<> check_mounts(const Strings& expected) {
  constexpr std::size_t kPlaceField = 4;
  for (const auto& line : split(TRY(read_file("/proc/self/mountinfo")), '\n')) {
    const auto place = split(line, ' ').at(kPlaceField);
    const auto is_it = [&](const std::string& one) { return resolve_path(one).value_or(one) == place; };
    if (place == "/dev" || parent_of(place) == "/dev" || is_within(place, "/proc") ||
        is_within(place, "/sys") || std::ranges::any_of(expected, is_it))
      continue;
    return fail(
        "the engine gave the container a mount at ", place,
        ", which lanekeep did not ask for; take that out of the engine's settings, such as mounts.conf");
  }
  return {};
}

}  // namespace

void wait_until_received(int input) {
  constexpr int kPatienceMilliseconds = 60'000;
  if (!is_own_container()) return;
  std::array<char, 4096> unwanted;
  for (pollfd host{input, POLLIN}; ::poll(&host, 1, kPatienceMilliseconds) > 0;) {
    if (::read(input, unwanted.data(), unwanted.size()) <= 0) return;
  }
}

Result<> hold_container(std::chrono::seconds lifetime) {
  if (::getpid() != 1) return fail("the container shares its processes, or has an init of the engine's");
  ::prctl(PR_SET_NAME, kHolderName);
  ::prctl(PR_SET_DUMPABLE, 0);
  guard::wipe_environment();
  sigset_t wanted;
  ::sigemptyset(&wanted);
  for (const int number : {SIGCHLD, SIGTERM, SIGALRM}) ::sigaddset(&wanted, number);
  ::sigprocmask(SIG_BLOCK, &wanted, nullptr);
  ::alarm(static_cast<unsigned>(lifetime.count()));
  for (siginfo_t signal{};;) {
    if (::sigwaitinfo(&wanted, &signal) < 0) continue;
    while (::waitpid(-1, nullptr, WNOHANG) > 0) continue;
    if (signal.si_signo == SIGALRM) return {};
    // A container that is stopped in the middle of a command waits to be killed, so that the host can fetch
    // the work meanwhile.
    if (signal.si_signo == SIGTERM && !kill_the_others()) return {};
  }
}

Result<> settle_in_container(wire::Plan& plan) {
  if (!is_own_container())
    return fail("this is not a container of the lane's own, since its first process is not lanekeep's");
  if (::geteuid() == 0 || guard::has_privileges())
    return fail(
        "the container runs as root, has capabilities, or may gain privileges, although none was asked for");
  if (!plan.container_mounts.empty()) TRY(check_mounts(plan.container_mounts));
  kill_the_others();
  if (!guard::has_only_loopback() && !guard::can_make_network()) guard::try_to_leave_network();
  ::prctl(PR_SET_DUMPABLE, 0);

  auto& environment = plan.environment;
  for (const auto& [name, value] : current_environment()) {
    if (!value.empty() && !git::fits_any(kEnginesVariables, name)) environment.emplace(name, value);
  }
  guard::wipe_environment();
  environment.insert({{"LANG", "C.UTF-8"}, {"SHELL", path_exists("/bin/bash") ? "/bin/bash" : "/bin/sh"}});
  environment["USER"] = environment["LOGNAME"] = "lane";
  // The guard hides the real home, and an image's is where it keeps tools.
  environment["HOME"] = "/";
  return {};
}

void show_image(guard::Request& request) {
  request.in_container = true;
  for (const auto& name : list_folder("/").value_or(Strings{})) {
    if (!git::fits_any(kNotTheImage, name)) request.readable.push_back('/' + name);
  }
  // Landlock cannot take a right away within a folder that has it.
  if (request.boundary.profile != wire::Profile::kLocked || !is_within(request.worktree, "/tmp"))
    request.temp = "/tmp";
}

}  // namespace lanekeep::guest
