#include <unistd.h>

#include "vmctl/transfer/flush.hpp"

int lanekeep::transfer::flush_file_system(int fd) { return ::syncfs(fd); }
