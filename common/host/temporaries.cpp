#include "common/host/temporaries.hpp"

#include <algorithm>
#include <cctype>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"

namespace lanekeep {
namespace {

// TempFolder and write_file_atomic end a name in a dash and six random characters. No lasting name does.
bool is_temporary_name(std::string_view name) {
  return name.size() > 7 && name[name.size() - 7] == '-' &&
         std::ranges::all_of(name.substr(name.size() - 6),
                             [](unsigned char c) { return std::isalnum(c) != 0; });
}

}  // namespace

Strings temporaries_of(const std::string& lane_folder, const std::string& run_folder) {
  Strings paths;
  const auto look_in = [&](const std::string& folder, std::string_view start) {
    for (const auto& name : list_folder(folder).value_or(Strings{})) {
      if (name.starts_with(start) && is_temporary_name(name)) paths.push_back(path_join(folder, name));
    }
  };
  for (const auto* part : {"", "/baseline", "/baseline/content"}) look_in(lane_folder + part, "");
  if (run_folder.empty() || run_folder == lane_folder) return paths;
  // This one is the operator's, and may hold anything else.
  for (const auto* start : {"manifest.json.draft-", "changes.patch.draft-"}) look_in(run_folder, start);
  return paths;
}

}  // namespace lanekeep
