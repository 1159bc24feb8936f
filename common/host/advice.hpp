// How this host gets a program that it lacks.
#pragma once

#include <string>

namespace lanekeep {

// "run: …", with the packages of Debian, or on a Mac those of Homebrew.
std::string how_to_install(std::string_view debian, std::string_view homebrew);

}  // namespace lanekeep
