#include <unistd.h>

#include "lane/workspace/transfer/flush.hpp"

int lanekeep::transfer::flush_file_system(int fd) { return ::syncfs(fd); }
