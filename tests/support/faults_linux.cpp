// The faults of faults.hpp, injected with ptrace.
#include <elf.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <random>
#include <set>

#include "tests/support/faults.hpp"

namespace lanekeep::test {
namespace {

enum class Subject { kDescriptor, kPath, kOpenedPath };  // The flags of an open follow its path.

struct ChangingCall {
  std::uint64_t number;
  const char* name;
  Subject subject;
  int argument;
  bool needs_room;
};

constexpr auto kChangingCalls = std::to_array<ChangingCall>({
    {SYS_write, "write", Subject::kDescriptor, 0, true},
    {SYS_writev, "write", Subject::kDescriptor, 0, true},
    {SYS_pwrite64, "write", Subject::kDescriptor, 0, true},
    {SYS_pwritev, "write", Subject::kDescriptor, 0, true},
    {SYS_sendfile, "write", Subject::kDescriptor, 0, true},
    {SYS_copy_file_range, "write", Subject::kDescriptor, 2, true},
    {SYS_fallocate, "fallocate", Subject::kDescriptor, 0, true},
    {SYS_fsync, "fsync", Subject::kDescriptor, 0, true},
    {SYS_fdatasync, "fsync", Subject::kDescriptor, 0, true},
    {SYS_syncfs, "fsync", Subject::kDescriptor, 0, true},
    {SYS_ftruncate, "truncate", Subject::kDescriptor, 0, false},
    {SYS_fchmod, "chmod", Subject::kDescriptor, 0, false},
    {SYS_fchmodat, "chmod", Subject::kPath, 1, false},
    {SYS_openat, "create", Subject::kOpenedPath, 1, true},
    {SYS_mkdirat, "mkdir", Subject::kPath, 1, true},
    {SYS_renameat, "rename", Subject::kPath, 1, true},
    {SYS_renameat2, "rename", Subject::kPath, 1, true},
    {SYS_linkat, "link", Subject::kPath, 3, true},
    {SYS_symlinkat, "symlink", Subject::kPath, 2, true},
    {SYS_unlinkat, "unlink", Subject::kPath, 1, false},
#ifdef SYS_open
    {SYS_open, "create", Subject::kOpenedPath, 0, true},
    {SYS_creat, "create", Subject::kPath, 0, true},
    {SYS_mkdir, "mkdir", Subject::kPath, 0, true},
    {SYS_rename, "rename", Subject::kPath, 0, true},
    {SYS_link, "link", Subject::kPath, 1, true},
    {SYS_symlink, "symlink", Subject::kPath, 1, true},
    {SYS_chmod, "chmod", Subject::kPath, 0, false},
    {SYS_unlink, "unlink", Subject::kPath, 0, false},
    {SYS_rmdir, "rmdir", Subject::kPath, 0, false},
#endif
});

// At a call's entry, has the kernel skip it; at its exit, makes ENOSPC its result.
void refuse_call(pid_t pid, bool at_entry) {
  user_regs_struct registers{};
  iovec all{&registers, sizeof registers};
  ::ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &all);
#if defined(__x86_64__)
  (at_entry ? registers.orig_rax : registers.rax) = at_entry ? -1 : -ENOSPC;
#elif defined(__aarch64__)
  int none = -1;
  iovec number{&none, sizeof none};
  if (at_entry) ::ptrace(PTRACE_SETREGSET, pid, NT_ARM_SYSTEM_CALL, &number);
  if (!at_entry) registers.regs[0] = -ENOSPC;
#else
#error "refuse_call does not know this processor's registers"
#endif
  ::ptrace(PTRACE_SETREGSET, pid, NT_PRSTATUS, &all);
}

std::string text_in_process(pid_t pid, std::uint64_t address) {
  std::array<char, 1024> bytes{};
  const auto memory = open_file(concat("/proc/", pid, "/mem"), O_RDONLY);
  if (!memory || ::pread(memory->get(), bytes.data(), bytes.size() - 1, static_cast<off_t>(address)) < 0)
    return {};
  return bytes.data();
}

// One run of the command.
class FaultyRun {
 public:
  static constexpr std::size_t kNever = SIZE_MAX;

  FaultyRun(const Workspace& space, const Sweep& sweep, std::size_t point, const std::string& scratch)
      : fault_(sweep.fault), point_(point), out_(scratch + "/out"), err_(scratch + "/err") {
    const auto out = must(open_file(out_, O_WRONLY | O_CREAT | O_TRUNC));
    const auto err = must(open_file(err_, O_WRONLY | O_CREAT | O_TRUNC));
    auto program = space.shell("kill -STOP $$; exec " + sweep.command);
    program.streams = {-1, out.get(), err.get()};
    // A thread of its own can wait for any child without collecting one of the test's.
    std::async(std::launch::async, [&] { trace(program); }).get();
    ran.out = must(read_file(out_));
    ran.err = must(read_file(err_));
  }

  Captured ran;
  Strings calls;  // Up to the one that was struck.

 private:
  [[nodiscard]] bool is_kill() const { return fault_ >= Fault::kKillProgram; }

  void trace(const Program& program) {
    first_ = must(spawn(program)).release();
    int status = 0;
    ::waitpid(first_, &status, WUNTRACED);
    if (::ptrace(PTRACE_SEIZE, first_, 0,
                 PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                     PTRACE_O_EXITKILL) != 0) {
      const Child ended(first_);
      must<void>(fail_errno("cannot trace the command"));
    }
    ::kill(first_, SIGCONT);
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, __WALL | __WNOTHREAD)) > 0;) {
      if (!WIFSTOPPED(status)) {
        if (pid == first_) ran.status = shell_status(status);
        alive_.erase(pid);
        continue;
      }
      alive_.insert(pid);
      const bool at_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
      if (at_call) on_call(pid);
      const bool struck = calls.size() > point_;
      if (struck && fault_ == Fault::kKillAll) ::kill(pid, SIGKILL);  // Also one that was just being born.
      const bool watched = !struck || fault_ == Fault::kFullFromThenOn || refused_.contains(pid);
      ::ptrace(watched ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0,
               at_call || status >> 16 != 0 ? 0 : WSTOPSIG(status));
    }
  }

  void on_call(pid_t pid) {
    if (refused_.erase(pid) > 0) return refuse_call(pid, false);
    const bool struck = calls.size() > point_;
    if (struck && fault_ != Fault::kFullFromThenOn) return;
    auto call = describe(pid);
    if (call.empty()) return;
    if (!struck) calls.push_back(std::move(call));
    if (calls.size() <= point_) return;
    if (!is_kill()) {
      refused_.insert(pid);
      return refuse_call(pid, true);
    }
    ::kill(fault_ == Fault::kKillCaller ? pid : fault_ == Fault::kKillProgram ? first_ : -first_, SIGKILL);
    if (fault_ != Fault::kKillAll) return;
    for (const pid_t other : alive_) ::kill(other, SIGKILL);
  }

  // Empty unless the process is entering a call that is a point for this fault.
  [[nodiscard]] std::string describe(pid_t pid) const {
    __ptrace_syscall_info info{};
    if (::ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof info, &info) < 0 ||
        info.op != PTRACE_SYSCALL_INFO_ENTRY) {
      return {};
    }
    const auto* call = std::ranges::find(kChangingCalls, info.entry.nr, &ChangingCall::number);
    if (call == kChangingCalls.end() || !(call->needs_room || is_kill())) return {};
    const auto* arguments = &info.entry.args[call->argument];
    if (call->subject == Subject::kOpenedPath && (arguments[1] & (O_CREAT | O_TRUNC)) == 0) return {};
    std::string path;
    if (call->subject == Subject::kDescriptor) {
      path = read_link(concat("/proc/", pid, "/fd/", static_cast<int>(arguments[0]))).value_or("");
      if (!path.starts_with('/') || path.starts_with("/memfd:") || path == out_ || path == err_) return {};
    } else {
      path = text_in_process(pid, arguments[0]);
    }
    if (path.starts_with("/dev/") || path.starts_with("/proc/") || path.starts_with("/sys/")) return {};
    return concat(trim(read_file(concat("/proc/", pid, "/comm")).value_or("?")), ' ', call->name, ' ', path);
  }

  Fault fault_;
  std::size_t point_;
  std::string out_, err_;
  pid_t first_ = 0;
  std::set<pid_t> alive_, refused_;
};

}  // namespace

std::string name_of_fault(Fault fault) {
  constexpr std::array kNames{"FullOnce",  "FullFromThenOn", "KillProgram",
                              "KillGroup", "KillAll",        "KillCaller"};
  return kNames.at(static_cast<std::size_t>(fault));
}

std::size_t sweep_faults(const Workspace& space, const Sweep& sweep,
                         const std::function<void(const Struck&)>& check) {
  // The state holds absolute paths, so each copy goes where the original was.
  const auto scratch = must(TempFolder::make(space.root() + "-faults-"));
  const auto saved = scratch.path() + "/saved";
  must(output_of({.argv = {"cp", "-a", space.root(), saved}}));
  const auto put_back = [&] {
    for (const auto& name : must(list_folder(space.root())))
      must(remove_tree(concat(space.root(), '/', name)));
    must(output_of({.argv = {"cp", "-a", saved + "/.", space.root()}}));
  };

  put_back();
  const FaultyRun whole(space, sweep, FaultyRun::kNever, scratch.path());
  EXPECT_THAT(whole.ran, Exits(0)) << "without a fault: " << sweep.command;
  std::vector<std::size_t> points;
  for (std::size_t point = 0; point < whole.calls.size(); ++point) {
    if (!sweep.only || sweep.only(whole.calls[point])) points.push_back(point);
  }
  if (sweep.sample != 0 && sweep.sample < points.size()) {
    std::shuffle(points.begin(), points.end(), std::mt19937(sweep.seed));
    points.resize(sweep.sample);
  }

  std::size_t tried = 0;
  for (const auto point : points) {
    if (::testing::Test::HasFailure()) break;
    put_back();
    const FaultyRun run(space, sweep, point, scratch.path());
    // Random names can make one run a few calls shorter than another.
    if (run.calls.size() <= point) continue;
    SCOPED_TRACE(concat(name_of_fault(sweep.fault), " at point ", point + 1, " of ", whole.calls.size(), ", ",
                        run.calls.back(), ": ", ::testing::PrintToString(run.ran)));
    check({run.ran, run.calls.back()});
    ++tried;
  }
  EXPECT_GT(tried, 0U) << "no fault was injected into " << sweep.command;
  put_back();
  return tried;
}

}  // namespace lanekeep::test
