// Files and descriptors. Every descriptor made here is close-on-exec.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep {

inline constexpr std::size_t kDefaultReadLimit = std::size_t{64} << 20;

Result<UniqueFd> open_file(const std::string& path, int flags, mode_t mode = 0600);

// Both fail with EFBIG once more than `limit` bytes have come.
Result<std::string> read_all(int fd, std::size_t limit = kDefaultReadLimit);
Result<std::string> read_file(const std::string& path, std::size_t limit = kDefaultReadLimit);

// Waits where the descriptor is non-blocking.
Result<> write_all(int fd, std::string_view bytes);

// For messages, where nothing can be done about a failure.
void print(std::string_view text);
void print_error(std::string_view text);

Result<> write_file(const std::string& path, std::string_view bytes, mode_t mode = 0600);

// A reader sees the old content or the new, whole, even if this process is killed.
Result<> write_file_atomic(const std::string& path, std::string_view bytes, mode_t mode = 0600);

Result<std::string> read_link(const std::string& path);
bool path_exists(const std::string& path);  // A dangling symlink exists.
bool is_folder(const std::string& path);

struct Pipe {
  UniqueFd read;
  UniqueFd write;
};
Result<Pipe> make_pipe();
Result<std::pair<UniqueFd, UniqueFd>> make_socket_pair();
Result<> set_nonblocking(int fd);

}  // namespace lanekeep
