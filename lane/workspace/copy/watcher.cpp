#include "lane/workspace/copy/watcher.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/units.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::workspace {
namespace {

constexpr std::chrono::seconds kUsualTimeBetweenLooks{30};
// A connection can stall without closing.
constexpr std::chrono::seconds kLongestLook{300};
constexpr std::chrono::seconds kLongestRescue{900};

// A port, a pipe or a terminal would stay open for as long as this process has it. The numbers stay taken,
// since objects from before the fork still hold them.
void let_go_of_streams(int kept) {
  const UniqueFd nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const auto& name : list_folder("/dev/fd").value_or(Strings{})) {
    const auto fd = static_cast<int>(parse_number(name).value_or(0));
    struct stat status {};
    if (fd == kept || fd == nothing.get() || ::fstat(fd, &status) != 0) continue;
    if (fd > STDERR_FILENO && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) continue;
    ::dup2(nothing.get(), fd);
    if (fd > STDERR_FILENO) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
}

void interrupt_until_done(int /*signal*/) {
  ::raise(SIGINT);
  ::alarm(1);
}

void do_within(std::chrono::seconds limit, const std::function<void()>& duty) {
  interruption::forget();
  ::alarm(static_cast<unsigned>(limit.count()));
  duty();
  ::alarm(0);
}

// One look may fail merely because the lane is ending. The operator hears once of each run of failures.
class Looks {
 public:
  explicit Looks(const Watcher::Duties& duties) : duties_(duties) {}

  void take() {
    const auto began = std::chrono::steady_clock::now();
    Result<> looked;
    do_within(kLongestLook, [&] { looked = duties_.look(); });
    if (looked) {
      failures_ = 0;
      has_warned_ = false;
      return;
    }
    const bool stalled = std::chrono::steady_clock::now() - began >= kLongestLook;
    if (looked.error().code == EINTR && !stalled) return;  // The runner is taking a look of its own.
    if (++failures_ < 2 || has_warned_) return;
    const auto reason = stalled ? "the copy has stalled" : looked.error().message;
    has_warned_ =
        duties_.warn("checkpoints are failing, so new work is not being saved: " + reason).has_value();
  }

 private:
  const Watcher::Duties& duties_;
  int failures_ = 0;
  bool has_warned_ = false;
};

[[noreturn]] void be_the_watcher(int lifeline, const registry::LaneFolder& folder,
                                 const Watcher::Duties& duties, std::chrono::milliseconds between_looks) {
  sigset_t all;
  sigfillset(&all);
  for (const int number : {SIGINT, SIGALRM}) sigdelset(&all, number);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::setsid();
  (void)interruption::watch({SIGINT});
  struct sigaction on_alarm {};
  on_alarm.sa_handler = interrupt_until_done;
  ::sigaction(SIGALRM, &on_alarm, nullptr);
  let_go_of_streams(lifeline);
  const auto lease = registry::share_lease(folder);
  Looks looks(duties);
  pollfd runner{lifeline, POLLIN};
  for (int ready = 0; (ready = ::poll(&runner, 1, static_cast<int>(between_looks.count()))) <= 0;) {
    if (ready == 0) looks.take();
  }
  for (const auto& file : {folder.control_socket(), folder.control_key()}) ::unlink(file.c_str());
  do_within(kLongestRescue, duties.rescue);
  ::_exit(0);
}

}  // namespace

Result<Watcher> Watcher::start(const registry::LaneFolder& folder, const Duties& duties) {
  const auto asked = variable("LANEKEEP_CHECKPOINT_EVERY");
  const auto between_looks =
      asked.empty() ? kUsualTimeBetweenLooks : parse_duration(asked).value_or(std::chrono::milliseconds(0));
  if (between_looks.count() == 0 || between_looks > std::chrono::hours(24))
    return fail("LANEKEEP_CHECKPOINT_EVERY is '", asked, "'; give a time above 0 and up to 24h, such as 30s");
  auto lifeline = TRY(make_pipe());
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start the process that watches over the lane's work");
  if (pid == 0) be_the_watcher(lifeline.read.get(), folder, duties, between_looks);
  return Watcher(std::move(lifeline.write), Child(pid));
}

}  // namespace lanekeep::workspace
