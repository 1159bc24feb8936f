// Environment variables, as a map and as execve takes them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/sys/text.hpp"

namespace lanekeep {

using Environment = std::map<std::string, std::string, std::less<>>;

// This process's variables. Of two with one name the first counts, as for getenv.
Environment current_environment();

// A variable's value; empty when it is not set.
std::string variable(const char* name);
std::string variable(const Environment& environment, std::string_view name);

// NAME=VALUE, as execve takes them.
Strings to_assignments(const Environment& environment);

// A null-terminated array that points into `strings`.
std::vector<char*> to_pointers(const Strings& strings);

}  // namespace lanekeep
