// Paths as byte strings.
#pragma once

#include <string>
#include <string_view>

#include "common/sys/result.hpp"

namespace lanekeep {

// `name` under `folder`; an absolute `name` stands alone.
std::string path_join(std::string_view folder, std::string_view name);
std::string parent_of(std::string_view path);
std::string name_of(std::string_view path);

// Whether `path` is `folder` or lies below it, by spelling alone.
bool is_within(std::string_view path, std::string_view folder);

Result<std::string> current_folder();

// The absolute path, free of symlinks, of something that exists.
Result<std::string> real_path(const std::string& path);

// As `real_path`, but the end of the path need not exist yet.
Result<std::string> resolve_path(const std::string& path);

}  // namespace lanekeep
