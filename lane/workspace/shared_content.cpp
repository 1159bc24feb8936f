#include "lane/workspace/shared_content.hpp"

#include <unistd.h>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "lane/registry/lane_folder.hpp"
#include "lane/workspace/transfer/merge.hpp"

namespace lanekeep::workspace {

void share_content(const std::string& baseline_folder, const std::string& lanes_folder) {
  constexpr off_t kWorthSharing = off_t{64} << 10;
  const auto ours = baseline_folder + "/content";
  auto names = list_folder(ours).value_or(Strings{});
  std::erase_if(names, [&](const std::string& name) {
    struct stat status {};
    return ::lstat(path_join(ours, name).c_str(), &status) != 0 || status.st_size < kWorthSharing;
  });
  if (names.empty()) return;

  const auto draft = ours + "/draft-shared";
  for (const auto& lane : list_folder(lanes_folder).value_or(Strings{})) {
    const auto theirs = registry::LaneFolder(path_join(lanes_folder, lane)).baseline() + "/content";
    if (theirs == ours) continue;
    // A file is named by its id, but a crash may have left the other one damaged.
    std::erase_if(names, [&](const std::string& name) {
      return transfer::is_same(name, {S_IFREG, theirs}, {S_IFREG, ours}).value_or(false) &&
             ::link(path_join(theirs, name).c_str(), draft.c_str()) == 0 &&
             ::rename(draft.c_str(), path_join(ours, name).c_str()) == 0;
    });
  }
}

}  // namespace lanekeep::workspace
