#include <linux/fs.h>
#include <sys/ioctl.h>

#include "evidence/tree/clone.hpp"

bool lanekeep::evidence::clone_file(int from, int to) { return ::ioctl(to, FICLONE, from) == 0; }
