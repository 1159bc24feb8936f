// The processes below a test, so that it kills only its own, and sees every one that is left.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace lanekeep::test {

// From now on, a process whose parent dies becomes this one's child.
void adopt_orphans();

// Parents come before their children.
std::vector<pid_t> descendants_of(pid_t ancestor);
std::string command_line_of(pid_t pid);

// Sends SIGKILL, if `pid` is still a descendant of this process.
bool kill_descendant(pid_t pid);

// Collects this process's children as they end. Whatever still runs after a while is killed, and named.
std::vector<std::string> processes_left();

}  // namespace lanekeep::test
