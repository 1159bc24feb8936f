// Names that POSIX fixes and macOS spells otherwise, or leaves undeclared. On a Mac the build includes this
// ahead of every source.
#pragma once

#include <unistd.h>

#define st_atim st_atimespec
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec

extern "C" char** environ;
