#include "guest/tracer.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <map>

#include "common/sys/path.hpp"

namespace lanekeep::guest {
namespace {

constexpr std::size_t kLongestArguments = std::size_t{16} << 10;
constexpr int kDeepestAncestor = 64;

// Another process's memory. Arguments lie close together, so it is read in blocks, which never span a page.
class Memory {
 public:
  explicit Memory(pid_t pid) : pid_(pid) {}

  // From `address` to the end of its block. Empty if that cannot be read.
  std::string_view at(std::uint64_t address) {
    constexpr std::uint64_t kBlock = 4096;
    const auto [found, is_new] = blocks_.try_emplace(address / kBlock, kBlock, '\0');
    auto& block = found->second;
    const iovec ours{block.data(), kBlock}, theirs{reinterpret_cast<void*>(found->first * kBlock), kBlock};
    if (is_new && ::process_vm_readv(pid_, &ours, 1, &theirs, 1, 0) != kBlock) block.clear();
    return block.empty() ? std::string_view() : std::string_view(block).substr(address % kBlock);
  }

  std::optional<std::uint64_t> pointer_at(std::uint64_t address) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < sizeof value; ++i) {
      const auto bytes = at(address + i);
      if (bytes.empty()) return std::nullopt;
      value |= std::uint64_t{static_cast<unsigned char>(bytes[0])} << (8 * i);
    }
    return value;
  }

  // False if the text did not end before `to` was `longest`.
  bool append_text(std::uint64_t address, std::string& to, std::size_t longest) {
    for (std::string_view bytes; to.size() < longest && !(bytes = at(address)).empty();
         address += bytes.size()) {
      const auto end = bytes.find('\0');
      to += bytes.substr(0, end);
      if (end != std::string_view::npos) return to.size() < longest;
    }
    return false;
  }

 private:
  pid_t pid_;
  std::map<std::uint64_t, std::string> blocks_;
};

// Each with a NUL before it. False if they are not all there.
bool append_arguments(Memory& memory, std::uint64_t list, std::string& to) {
  for (; list != 0; list += sizeof list) {
    const auto argument = memory.pointer_at(list);
    if (argument.value_or(0) == 0) return argument.has_value();
    to += '\0';
    if (memory.append_text(*argument, to, kLongestArguments)) continue;
    // Half of a key would not be known for one.
    to.resize(to.find_last_of(std::string_view(" \n\0", 3), kLongestArguments) + 1);
    return false;
  }
  return true;
}

std::string target_of(const std::string& link) {
  std::array<char, PATH_MAX> target;
  const auto size = ::readlink(link.c_str(), target.data(), target.size());
  return {target.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
}

// A search of PATH tries many names that are not there. What /proc holds depends on who looks.
bool is_surely_missing(const std::string& process, const std::string& path) {
  if (!path.starts_with('/')) return false;
  const UniqueFd root(::open((process + "/root").c_str(), O_PATH | O_CLOEXEC));
  const auto find = [&](const std::string& name, std::uint64_t rule) {
    open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | rule};
    return UniqueFd(static_cast<int>(::syscall(SYS_openat2, root.get(), name.c_str(), &how, sizeof how)));
  };
  if (find(path, RESOLVE_NO_SYMLINKS)) return false;
  if (errno != ELOOP) return errno == ENOENT && !contains(path, "/proc/");
  const auto folder = find(parent_of(path), RESOLVE_NO_MAGICLINKS);
  struct statfs system {};
  struct stat status {};
  return folder && ::fstatfs(folder.get(), &system) == 0 && system.f_type != PROC_SUPER_MAGIC &&
         ::fstatat(folder.get(), name_of(path).c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT;
}

pid_t parent_process_of(pid_t pid) {
  std::array<char, 128> start;
  const UniqueFd file(::open(concat("/proc/", pid, "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  const auto size = ::read(file.get(), start.data(), start.size());
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  std::string_view text(start.data(), size < 0 ? 0 : static_cast<std::size_t>(size));
  text.remove_prefix(std::min(text.size(), text.rfind(')') + 4));
  return static_cast<pid_t>(parse_number(text.substr(0, text.find(' '))).value_or(0));
}

}  // namespace

wire::Protection trace_protection(bool has_tracer, bool has_containers) {
  if (!has_tracer)
    return {"trace", wire::Status::kOff, "", "seccomp's notifications are missing, or already in use"};
  return {
      "trace", has_containers ? wire::Status::kPartial : wire::Status::kEnforced, "seccomp",
      concat("every program that starts is recorded", has_containers ? ", but for those in containers" : "")};
}

Tracer::Tracer(UniqueFd requests, const wire::Plan& plan)
    : requests_(std::move(requests)), command_(concat(plan.folder, '\0', plan.command.front())) {
  for (const auto& word : plan.command) command_ += concat('\0', word);
  // Since Linux 6.6, this has the caller and this process take turns on one processor.
  constexpr unsigned long kSetFlags = _IOW('!', 4, std::uint64_t), kSyncWakeUp = 1;
  ::ioctl(fd(), kSetFlags, kSyncWakeUp);
}

// A subshell has started no program, so it is passed over.
pid_t Tracer::parent_on_record(pid_t pid) const {
  for (int step = 0; step < kDeepestAncestor && pid > 1; ++step) {
    pid = parent_process_of(pid);
    if (on_record_.contains(pid)) return pid;
    if (pid == ::getpid()) break;
  }
  return 0;
}

std::optional<std::string> Tracer::serve(short events) {
  if ((events & POLLIN) == 0) requests_.reset();  // No process of the lane is left.
  seccomp_notif request{};
  if (::ioctl(fd(), SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) return std::nullopt;
  const auto pid = static_cast<pid_t>(request.pid);
  const auto process = concat("/proc/", pid);
  const bool by_descriptor = request.data.nr == SYS_execveat;
  const auto* call = &request.data.args[by_descriptor ? 1 : 0];
  Memory memory(pid);
  std::string program;
  bool is_whole = memory.append_text(call[0], program, PATH_MAX);

  std::optional<std::string> seen;
  // The kernel is not asked again, since the file might be there by then.
  seccomp_notif_resp answer{.id = request.id, .error = -ENOENT};
  if (!is_whole || !is_surely_missing(process, program)) {
    if (const auto from = static_cast<int>(request.data.args[0]);
        by_descriptor && from != AT_FDCWD && !program.starts_with('/'))
      program.insert(0, target_of(concat(process, "/fd/", from)) + (program.empty() ? "" : "/"));
    std::string arguments;
    is_whole = append_arguments(memory, call[1], arguments) && is_whole;
    seen = concat(pid, '\0', parent_on_record(pid), '\0', is_whole ? 1 : 0, '\0', target_of(process + "/cwd"),
                  '\0', program, arguments);
    // The command starts in the sealed memory of the lane's first process, which only root can read.
    if (on_record_.empty() && program.empty()) {
      const bool fits = command_.size() < kLongestArguments;
      seen = concat(pid, '\0', 0, '\0', fits ? 1 : 0, '\0',
                    command_.substr(0, fits ? command_.size() : command_.rfind('\0', kLongestArguments)));
    }
    on_record_.insert(pid);
    answer = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  }
  ::ioctl(fd(), SECCOMP_IOCTL_NOTIF_SEND, &answer);
  return seen;
}

}  // namespace lanekeep::guest
