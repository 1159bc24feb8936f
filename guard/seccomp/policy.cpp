#include "guard/seccomp/policy.hpp"

#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>

namespace lanekeep::guard {
namespace {

constexpr Filters kStrict = only(Filter::kStandard);
constexpr Filters kNesting = only(Filter::kCompat);
constexpr Filters kAlways = kStrict | kNesting;
constexpr Filters kOffline = only(Filter::kNoInternet);
constexpr Filters kTcp = only(Filter::kTcpOnly);

constexpr std::array kAllowed{
    Allowed{
        kAlways,
        "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range "
        "dup dup2 dup3 fcntl ioctl flock pipe pipe2 sendfile splice tee vmsplice copy_file_range fsync "
        "fdatasync sync syncfs sync_file_range fadvise64 readahead fallocate ftruncate cachestat",
        "descriptors reach only what the lane could open"},
    Allowed{
        kAlways,
        "open openat openat2 creat stat lstat fstat newfstatat statx statfs fstatfs access faccessat "
        "faccessat2 getdents getdents64 getcwd chdir fchdir readlink readlinkat mkdir mkdirat rmdir unlink "
        "unlinkat rename renameat renameat2 link linkat symlink symlinkat mknod mknodat truncate umask chmod "
        "fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat "
        "name_to_handle_at",
        "mounts and Landlock decide what a path leads to"},
    Allowed{kAlways,
            "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr "
            "removexattr lremovexattr fremovexattr setxattrat getxattrat listxattrat removexattrat",
            "tar, cp and rsync carry extended attributes"},
    Allowed{
        kAlways,
        "brk mmap munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall munlockall "
        "memfd_create membarrier remap_file_pages pkey_alloc pkey_free pkey_mprotect map_shadow_stack mseal "
        "get_mempolicy set_mempolicy mbind",
        "a process's own memory; JIT compilers map it executable"},
    Allowed{kAlways,
            "clone fork vfork execve execveat exit exit_group wait4 waitid unshare set_tid_address "
            "set_robust_list get_robust_list rseq arch_prctl prctl personality getpid getppid gettid getpgid "
            "getpgrp setpgid getsid setsid restart_syscall",
            "starting and ending processes; debuggers turn off address randomisation"},
    Allowed{
        kAlways,
        "kill tkill tgkill rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend "
        "rt_sigtimedwait rt_sigqueueinfo rt_tgsigqueueinfo sigaltstack signalfd signalfd4 pause pidfd_open "
        "pidfd_send_signal",
        "signals reach only the lane's own processes"},
    Allowed{kAlways, "ptrace process_vm_readv process_vm_writev kcmp pidfd_getfd",
            "gdb, strace and LeakSanitizer; they too reach only the lane's own processes"},
    Allowed{kAlways,
            "futex futex_waitv futex_wake futex_wait futex_requeue poll ppoll select pselect6 epoll_create "
            "epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 inotify_init "
            "inotify_init1 inotify_add_watch inotify_rm_watch io_setup io_destroy io_submit io_cancel "
            "io_getevents io_pgetevents",
            "event loops, file watchers and databases"},
    Allowed{
        kAlways,
        "time gettimeofday clock_gettime clock_getres clock_nanosleep nanosleep alarm getitimer setitimer "
        "timer_create timer_delete timer_gettime timer_settime timer_getoverrun timerfd_create "
        "timerfd_gettime timerfd_settime times adjtimex clock_adjtime",
        "reading clocks and waiting on them"},
    Allowed{
        kAlways,
        "socket socketpair bind listen accept accept4 connect shutdown getsockname getpeername getsockopt "
        "setsockopt sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg",
        "the lane's own loopback and Unix sockets"},
    Allowed{kAlways,
            "shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open "
            "mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr",
            "PostgreSQL and fakeroot; the lane has its own IPC namespace"},
    Allowed{kAlways,
            "getuid geteuid getgid getegid getresuid getresgid getgroups setuid setgid setreuid setregid "
            "setresuid setresgid setfsuid setfsgid setgroups capget capset",
            "with one user and no capability there is nothing to change to"},
    Allowed{
        kAlways,
        "uname sysinfo getrandom getcpu getrusage getrlimit setrlimit prlimit64 getpriority setpriority "
        "ioprio_get ioprio_set sched_yield sched_getaffinity sched_setaffinity sched_getparam sched_setparam "
        "sched_getscheduler sched_setscheduler sched_getattr sched_setattr sched_get_priority_max "
        "sched_get_priority_min sched_rr_get_interval",
        "facts about the machine, and asking for less of it"},
    Allowed{kAlways, "seccomp landlock_create_ruleset landlock_add_rule landlock_restrict_self",
            "a program may confine itself further"},
    Allowed{
        kNesting,
        "mount umount2 pivot_root chroot setns sethostname setdomainname open_tree move_mount mount_setattr "
        "fsopen fsconfig fsmount fspick",
        "browsers and agents build their own sandboxes; the lane's mounts stay locked in them"},
};

// The kernel reads these arguments as 32 bits, so the upper half must not decide.
constexpr Condition equals(unsigned argument, std::uint32_t value, std::uint32_t mask = 0xffffffff) {
  return {Condition::Test::kMaskedEqual, argument, value, mask};
}
constexpr Condition has(unsigned argument, std::uint32_t flag) { return equals(argument, flag, flag); }
constexpr Condition exceeds(unsigned argument, std::uint32_t value) {
  return {Condition::Test::kAbove, argument, value};
}
constexpr Condition is_not_zero(unsigned argument) { return {Condition::Test::kNotEqual, argument, 0}; }

constexpr std::string_view kOtherFamily = "only Unix, IP and netlink sockets; vsock would reach a VM's host";
constexpr std::string_view kNotTcp = "Landlock can limit the ports of plain TCP alone";

constexpr std::array kRefused{
    Refused{kAlways, "io_uring_setup io_uring_enter io_uring_register", ENOSYS,
            "its operations pass no filter; libuv and others fall back to threads"},
    Refused{kAlways, "clone3", ENOSYS, "a filter cannot read its flags; libc falls back to clone"},
    Refused{kAlways, "add_key request_key keyctl", ENOSYS, "the session's keyring holds the user's keys"},
    Refused{kAlways, "bpf perf_event_open userfaultfd open_by_handle_at fanotify_init syslog", EPERM,
            "each shows the host or widens the kernel's surface, and callers expect to be refused"},
    Refused{kAlways, "ioctl", EPERM, "types into a terminal", equals(1, TIOCSTI)},
    Refused{kAlways, "ioctl", EPERM, "pastes into a console", equals(1, TIOCLINUX)},
    Refused{kAlways, "prlimit64", EPERM, "the lane's first process keeps its limits", equals(0, 1),
            is_not_zero(2)},

    // Every other namespace needs a capability, which only a new user namespace would give.
    Refused{kStrict, "clone unshare", EPERM, "opens the kernel's privileged code to the lane",
            has(0, CLONE_NEWUSER)},
    Refused{kStrict, "mount umount2 pivot_root chroot setns", EPERM, "as for any user without capabilities"},

    Refused{kAlways, "socket socketpair", EAFNOSUPPORT, kOtherFamily, exceeds(0, AF_NETLINK)},
    Refused{kAlways, "socket socketpair", EAFNOSUPPORT, kOtherFamily, equals(0, 3)},
    Refused{kAlways, "socket socketpair", EAFNOSUPPORT, kOtherFamily, equals(0, 4, 0xfffffffc)},  // 4 to 7
    Refused{kAlways, "socket socketpair", EAFNOSUPPORT, kOtherFamily, equals(0, 8, 0xfffffffe)},  // 8 and 9
    Refused{kAlways, "socket socketpair", EAFNOSUPPORT, kOtherFamily, equals(0, 11)},
    Refused{kAlways, "socket socketpair", EAFNOSUPPORT, kOtherFamily, equals(0, 12, 0xfffffffc)},  // 12 to 15

    Refused{kOffline, "socket", EACCES, "the host's network is the only one", equals(0, AF_INET)},
    Refused{kOffline, "socket", EACCES, "the host's network is the only one", equals(0, AF_INET6)},

    Refused{kTcp, "socket", EACCES, kNotTcp, equals(0, AF_INET6)},
    Refused{kTcp, "socket", EACCES, kNotTcp, equals(0, AF_INET), has(1, 2)},  // Datagram and raw.
    Refused{kTcp, "socket", EACCES, kNotTcp, equals(0, AF_INET), has(1, 4)},  // Sequenced packets.
    Refused{kTcp, "socket", EACCES, kNotTcp, equals(0, AF_INET), exceeds(2, IPPROTO_TCP)},
    Refused{kTcp, "sendto sendmmsg", EACCES, "connects without connect", has(3, MSG_FASTOPEN)},
    Refused{kTcp, "sendmsg", EACCES, "connects without connect", has(2, MSG_FASTOPEN)},

    Refused{only(Filter::kAskForSockets), "socket", kCallerAnswers,
            "the guard makes each TCP socket, to know it again", equals(0, AF_INET)},
    Refused{only(Filter::kAskBeforeExec), "execve execveat", kCallerAnswers,
            "the supervisor puts it on record"},
};

// From 424 on, a call has one number on every architecture.
constexpr std::array<std::pair<std::string_view, int>, 12> kRecentCalls{{
    {"futex_waitv", 449},
    {"cachestat", 451},
    {"fchmodat2", 452},
    {"map_shadow_stack", 453},
    {"futex_wake", 454},
    {"futex_wait", 455},
    {"futex_requeue", 456},
    {"mseal", 462},
    {"setxattrat", 463},
    {"getxattrat", 464},
    {"listxattrat", 465},
    {"removexattrat", 466},
}};

}  // namespace

std::span<const Allowed> allowed_calls() { return kAllowed; }
std::span<const Refused> refused_calls() { return kRefused; }

int recent_call_number(std::string_view name) {
  for (const auto& [known, number] : kRecentCalls) {
    if (known == name) return number;
  }
  return -1;
}

}  // namespace lanekeep::guard
