// What a project's files say about its tools. An earlier lane may have written any of them.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep::guard {

// A regular file's text. Empty if it is anything else, or if a symlink is on the way to it.
std::string plain_text_of(const std::string& path);

// `folder` and each folder above it, as far as `top`. Just `top`, where `folder` is not in it.
Strings folders_up_to(const std::string& top, const std::string& folder);

// The Python environments in or near `folder` and the top of the work tree, whatever their names.
Strings virtual_environments(const std::string& worktree, const std::string& folder);

}  // namespace lanekeep::guard
