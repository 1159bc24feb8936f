#include "lane/registry/false_starts.hpp"

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::registry {

Result<> remove_false_starts(Registry& registry) {
  // A lane's folder and its entry are made in one transaction, so none is half made during this one.
  return registry.database().transaction([&]() -> Result<> {
    for (const auto& name : TRY(list_folder(registry.state_folder() + "/lanes"))) {
      if (TRY(registry.has(name))) continue;
      const LaneFolder folder(registry.folder_of(name));
      const auto held = list_folder(folder.root());
      if (held && (held->empty() || *held == Strings{name_of(folder.lease())}))
        TRY(remove_tree(folder.root()));
    }
    return {};
  });
}

}  // namespace lanekeep::registry
