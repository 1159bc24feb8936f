#include "lane/registry/lane_folder.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::registry {
namespace {

// TempFolder and write_file_atomic end a name in a dash and six random characters. No lasting name does.
bool is_temporary_name(std::string_view name) {
  return name.size() > 7 && name[name.size() - 7] == '-' &&
         std::ranges::all_of(name.substr(name.size() - 6),
                             [](unsigned char c) { return std::isalnum(c) != 0; });
}

}  // namespace

std::string LaneFolder::next_kept_patch() const {
  auto path = root_ + "/before-undo.patch";
  for (int number = 2; path_exists(path); ++number) path = concat(root_, "/before-undo-", number, ".patch");
  return path;
}

std::string LaneFolder::next_by_product() const {
  int number = 1;
  while (path_exists(concat(by_products(), '/', number))) ++number;
  return concat(by_products(), '/', number);
}

// This is for tidying up, so a folder that cannot be listed has only its litter left.
Strings LaneFolder::temporaries() const {
  Strings paths;
  const auto look_in = [&](const std::string& folder, std::string_view start) {
    for (const auto& name : list_folder(folder).value_or(Strings{})) {
      if (name.starts_with(start) && is_temporary_name(name)) paths.push_back(path_join(folder, name));
    }
  };
  for (const auto& folder : {root_, baseline(), baseline() + "/content"}) look_in(folder, "");
  for (const auto& path : {control_socket(), control_key()}) {
    if (path_exists(path)) paths.push_back(path);
  }
  if (record_ == root_) return paths;
  // This one is the operator's, and may hold anything else.
  for (const auto& file : {manifest(), patch()}) look_in(record_, name_of(file) + ".draft-");
  return paths;
}

}  // namespace lanekeep::registry
