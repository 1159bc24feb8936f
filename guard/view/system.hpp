// The part of a lane's view that is the same for every task: the system, /dev, /proc and /etc.
#pragma once

#include <array>

#include "guard/view/view.hpp"

namespace lanekeep::guard {

inline constexpr std::array kDevices{"/dev/null",   "/dev/zero",    "/dev/full",
                                     "/dev/random", "/dev/urandom", "/dev/tty"};

inline constexpr std::array kScratchFolders{"/tmp", "/var/tmp", "/dev/shm"};

void show_system(View& view);

// Whether a lane has its own version of `path`, or needs the system's to stay as it is.
bool is_reserved(std::string_view path);

// Root without capabilities still owns root's files.
void hide_private_files_in_etc(View& view);

// Hides the host's listening sockets in shown folders, for kernels whose Landlock cannot refuse them.
Result<> hide_host_sockets(View& view);

}  // namespace lanekeep::guard
