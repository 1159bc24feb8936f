#include "common/sys/path.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "common/sys/system.hpp"

namespace lanekeep {
namespace {

std::string_view without_final_slashes(std::string_view path) {
  while (path.size() > 1 && path.back() == '/') path.remove_suffix(1);
  return path;
}

}  // namespace

std::string path_join(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  if (name.empty()) return std::string(folder);
  return concat(folder, folder.ends_with('/') ? "" : "/", name);
}

std::string parent_of(std::string_view path) {
  path = without_final_slashes(path);
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(without_final_slashes(path.substr(0, slash + 1)));
}

std::string name_of(std::string_view path) {
  path = without_final_slashes(path);
  return std::string(path.substr(path.rfind('/') + 1));
}

bool is_within(std::string_view path, std::string_view folder) {
  folder = without_final_slashes(folder);
  if (folder.empty() || !path.starts_with(folder)) return false;
  return folder == "/" || path.size() == folder.size() || path[folder.size()] == '/';
}

Result<std::string> current_folder() {
  std::array<char, PATH_MAX> buffer;
  if (::getcwd(buffer.data(), buffer.size()) == nullptr) return fail_errno("cannot find the current folder");
  return std::string(buffer.data());
}

Result<std::string> real_path(const std::string& path) {
  // Most are real already, and the C library would walk from the root again for each name.
  const bool is_plain = path.starts_with('/') && !contains(path + '/', "//") &&
                        !contains(path + '/', "/./") && !contains(path + '/', "/../") &&
                        path.find('\0') == std::string::npos;
  if (is_plain && has_no_symlink(path)) return path;
  std::array<char, PATH_MAX> buffer;
  if (::realpath(path.c_str(), buffer.data()) == nullptr) return fail_errno("cannot find ", path);
  return std::string(buffer.data());
}

Result<std::string> resolve_path(const std::string& path) {
  auto real = real_path(path);
  if (real || real.error().code != ENOENT || path.empty() || path == ".") return real;
  auto parent = TRY(resolve_path(parent_of(path)));
  const auto name = name_of(path);
  if (name == ".") return parent;
  if (name == "..") return parent_of(parent);
  // A ".." after a missing folder can lead back to something that exists.
  return real_path(path_join(parent, name)).value_or(path_join(parent, name));
}

}  // namespace lanekeep
