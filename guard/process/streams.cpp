#include "guard/process/streams.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "common/sys/file.hpp"
#include "guard/kernel/mount_calls.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::array kStreamNames{"stdin", "stdout", "stderr"};
constexpr int kFirstFree = 3;

Result<> close_between(unsigned first, unsigned last) {
  if (first > last || ::syscall(SYS_close_range, first, last, 0) == 0) return {};
  // An old container's filter lacks the call.
  for (const auto& entry : TRY(list_or_fail("/proc/self/fd"))) {
    const auto fd = parse_number(entry.name).value_or(0);
    if (fd >= first && fd <= last) ::close(static_cast<int>(fd));
  }
  return {};
}

Result<UniqueFd> reopen_on_read_only_mount(const std::string& path, const struct stat& wanted, int flags) {
  const auto tree = TRY(clone_tree(AT_FDCWD, path, Access::kReadOnly));
  auto file = TRY(open_file(concat("/proc/self/fd/", tree.get()), flags & (O_ACCMODE | O_NONBLOCK)));
  struct stat found {};
  if (::fstat(file.get(), &found) != 0 || found.st_ino != wanted.st_ino || found.st_dev != wanted.st_dev) {
    return fail(path, " was replaced");
  }
  return file;
}

}  // namespace

Result<> keep_only(const std::array<int, 3>& streams, const std::vector<int*>& kept) {
  std::vector<int> numbers;
  for (int* fd : kept) {
    if (*fd >= 0 && *fd < kFirstFree) *fd = ::fcntl(*fd, F_DUPFD_CLOEXEC, kFirstFree);
    if (*fd >= 0) numbers.push_back(*fd);
  }
  if (streams != std::array{0, 1, 2}) {
    std::array<int, 3> copies{};
    for (int stream = 0; stream < kFirstFree; ++stream) {
      const int from = streams[stream] < 0 ? ::open("/dev/null", O_RDWR) : streams[stream];
      copies[stream] = ::fcntl(from, F_DUPFD, kFirstFree);
    }
    for (int stream = 0; stream < kFirstFree; ++stream) {
      if (::dup2(copies[stream], stream) < 0) return fail_errno("cannot pass on ", kStreamNames[stream]);
    }
  }
  std::ranges::sort(numbers);
  unsigned first = kFirstFree;
  for (const int number : numbers) TRY(close_between(std::exchange(first, number + 1), number - 1));
  return close_between(first, ~0U);
}

Result<> Streams::confine(const Blueprint& blueprint) {
  for (int stream = 0; stream < kFirstFree; ++stream) {
    const auto* name = kStreamNames[stream];
    struct stat status {};
    if (::fstat(stream, &status) != 0) return fail_errno("cannot pass on ", name);
    if (S_ISDIR(status.st_mode))
      return fail(name, " is a folder, which would lead out of the lane; redirect it from a file or a pipe");
    if (!S_ISREG(status.st_mode) || status.st_nlink == 0) continue;

    const auto path = TRY(read_link(concat("/proc/self/fd/", stream)));
    const int flags = ::fcntl(stream, F_GETFL);
    if ((flags & O_ACCMODE) != O_RDONLY) {
      if (is_git_path(blueprint.layout.view, path))
        return fail(name, " is open for writing to ", path, ", in the git folder; redirect it elsewhere");
      continue;
    }
    if (!blueprint.features.mounts) continue;
    auto reopened = reopen_on_read_only_mount(path, status, flags);
    if (!reopened) {
      // Another user's file, which this one could neither open nor change.
      if (status.st_uid != ::geteuid() && ::access(concat("/proc/self/fd/", stream).c_str(), W_OK) != 0)
        continue;
      return fail("cannot make ", name, " read-only: ", reopened.error().message, "; pipe it in instead");
    }
    ::lseek(reopened->get(), ::lseek(stream, 0, SEEK_CUR), SEEK_SET);
    UniqueFd original(::fcntl(stream, F_DUPFD_CLOEXEC, kFirstFree));
    if (::dup2(reopened->get(), stream) < 0) return fail_errno("cannot pass on ", name);
    swaps_.push_back({std::move(original), std::move(*reopened)});
  }
  return {};
}

Result<> reopen_devices(const View& view) {
  for (int stream = 0; stream < kFirstFree; ++stream) {
    struct stat status {};
    if (::fstat(stream, &status) != 0 || !S_ISCHR(status.st_mode)) continue;
    const auto path = TRY(read_link(concat("/proc/self/fd/", stream)));
    if (!view.is(path, Kind::kDevice) || path == "/dev/tty") continue;
    const auto device = TRY(open_file(path, ::fcntl(stream, F_GETFL) & O_ACCMODE));
    if (::dup2(device.get(), stream) < 0) return fail_errno("cannot pass on ", kStreamNames[stream]);
  }
  return {};
}

Result<UniqueFd> Streams::open_terminal(const wire::Terminal& terminal) {
  auto master = TRY(open_file("/dev/ptmx", O_RDWR | O_NOCTTY));
  int locked = 0;
  const winsize size{.ws_row = terminal.size.rows, .ws_col = terminal.size.columns};
  if (::ioctl(master.get(), TIOCSPTLCK, &locked) == 0) {
    terminal_.reset(::ioctl(master.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
    // gVisor lacks that call.
    if (int number = 0; !terminal_ && errno == ENOTTY && ::ioctl(master.get(), TIOCGPTN, &number) == 0)
      terminal_ = TRY(open_file(concat("/dev/pts/", number), O_RDWR));
  }
  if (!terminal_ || ::ioctl(terminal_.get(), TIOCSWINSZ, &size) != 0 ||
      ::ioctl(terminal_.get(), TIOCSCTTY, 0) != 0) {
    return fail_errno("cannot make the lane's terminal");
  }
  const std::array claimed{terminal.input, terminal.output, terminal.errors};
  for (int stream = 0; stream < kFirstFree; ++stream) {
    if (claimed[stream] && ::dup2(terminal_.get(), stream) < 0)
      return fail_errno("cannot pass on the terminal");
  }
  return master;
}

void Streams::release() { close_between(0, kFirstFree - 1); }

void Streams::return_positions() const {
  for (const auto& [original, reopened] : swaps_)
    ::lseek(original.get(), ::lseek(reopened.get(), 0, SEEK_CUR), SEEK_SET);
}

}  // namespace lanekeep::guard
