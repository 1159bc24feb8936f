#include "common/sys/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "common/sys/inheritance.hpp"
#include "common/sys/output.hpp"

namespace lanekeep {
namespace {

tl::unexpected<Error> about(std::string_view what, const std::string& path, const Error& cause) {
  errno = cause.code;
  return fail_errno(what, ' ', path);
}

}  // namespace

Result<UniqueFd> open_file(const std::string& path, int flags, mode_t mode) {
  UniqueFd fd(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (!fd) return fail_errno("cannot open ", path);
  return fd;
}

Result<std::string> read_all(int fd, std::size_t limit) {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (bytes.size() <= limit) {
    const auto count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count > 0) bytes.append(buffer.data(), count);
    if (count < 0 && errno != EINTR) return fail_errno("cannot read");
  }
  errno = EFBIG;
  return fail_errno("cannot read more than ", limit, " bytes");
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  // O_NONBLOCK keeps a FIFO that has no writer from hanging the open; it then reads as empty.
  const auto fd = TRY(open_file(path, O_RDONLY | O_NONBLOCK));
  ::fcntl(fd.get(), F_SETFL, 0);
  auto bytes = read_all(fd.get(), limit);
  if (bytes) return bytes;
  if (bytes.error().code != EFBIG) return about("cannot read", path, bytes.error());
  return about(concat("cannot read more than ", limit, " bytes of"), path, bytes.error());
}

Result<> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = fd, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return fail_errno("cannot write");
    }
  }
  return {};
}

void print(std::string_view text) {
  if (!output_is_wanted()) return;
  if (const auto written = write_all(STDOUT_FILENO, text); !written) note_output_error(written.error().code);
}

void print_error(std::string_view text) { (void)write_all(STDERR_FILENO, text); }

Result<> write_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const auto fd = TRY(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode));
  if (auto written = write_all(fd.get(), bytes); !written)
    return about("cannot write", path, written.error());
  return {};
}

Result<> write_file_atomic(const std::string& path, std::string_view bytes, mode_t mode) {
  std::string draft = path + ".draft-XXXXXX";
  const UniqueFd fd(::mkostemp(draft.data(), O_CLOEXEC));
  if (!fd) return fail_errno("cannot write ", path);
  if (write_all(fd.get(), bytes) && ::fchmod(fd.get(), mode) == 0 &&
      ::rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  auto failure = fail_errno("cannot write ", path);
  ::unlink(draft.c_str());
  return failure;
}

Result<std::string> read_link(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  const auto length = ::readlink(path.c_str(), buffer.data(), buffer.size());
  if (length < 0) return fail_errno("cannot read the link ", path);
  return std::string(buffer.data(), length);
}

bool path_exists(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0;
}

bool is_folder(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe_cloexec(ends.data()) != 0) return fail_errno("cannot make a pipe");
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Result<std::pair<UniqueFd, UniqueFd>> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair_cloexec(ends.data()) != 0) return fail_errno("cannot make a socket pair");
  return std::pair{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Result<> set_nonblocking(int fd) {
  const int flags = ::fcntl(fd, F_GETFL);
  if (flags < 0 || ::fcntl(fd, F_SETFL, flags | O_NONBLOCK) != 0) {
    return fail_errno("cannot make a descriptor non-blocking");
  }
  return {};
}

}  // namespace lanekeep
