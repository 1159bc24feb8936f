#!/usr/bin/env bash
# The host tools keep what only Linux has in files named *_linux.cpp. macos.sh is the proof, and is slow; this
# catches the usual slips at once, and the paths, which no compiler would.
set -euo pipefail
cd "$(dirname "$0")/../.."

linux_only=(
  '<(linux/.*|elf|sys/(auxv|epoll|eventfd|inotify|prctl|sendfile|signalfd|statfs|syscall|sysinfo|timerfd|vfs))\.h>'
  '"/(proc|sys|dev/shm)/'
  '::(accept4|close_range|copy_file_range|dup3|memfd_create|pipe2|ppoll|prctl|renameat2|splice|statx|syscall)\('
  '\b(MSG_CMSG_CLOEXEC|O_PATH|O_TMPFILE|SO_PEERCRED|SOCK_CLOEXEC|SOCK_NONBLOCK)\b'
  '#include "(guest/|guard/(?!profile\.hpp))'
  '^ *# *(el)?if.*\b(__linux__|__APPLE__)\b'
)
slips_in() { grep --perl-regexp --line-number --with-filename "^(?! *//).*?($(IFS='|' && echo "${linux_only[*]}"))" "$@"; }

for sample in '#include <sys/prctl.h>' 'open("/proc/self/exe");' '::pipe2(ends, 0);' 'type | SOCK_CLOEXEC' \
  '#include "guard/guard.hpp"' '#ifdef __linux__'; do
  slips_in --quiet <<<"$sample" || {
    echo "this check would miss: $sample"
    exit 1
  }
done

# lane-exec runs only in a lane.
mapfile -t portable < <(find common envscrub evidence shim broker image vmctl lane -name '*.[ch]pp' \
  ! -name '*_linux.cpp' ! -path 'envscrub/exec/*')
if slips_in "${portable[@]}"; then
  echo "Move these into a *_linux.cpp file, with a twin for other systems: see docs/internals/portability.md."
  exit 1
fi
echo "${#portable[@]} files of the host tools are free of what only Linux has"
