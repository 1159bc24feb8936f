#include "lane/registry/upkeep.hpp"

#include <fts.h>
#include <sys/stat.h>

#include <array>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::registry {

void note_disk_use(Registry& registry, Lane& lane, std::uint64_t most_entries) {
  auto folder = lane.folder;
  const std::array<char*, 2> roots{folder.data(), nullptr};
  const std::unique_ptr<FTS, int (*)(FTS*)> walk(
      ::fts_open(roots.data(), FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, nullptr), ::fts_close);
  std::uint64_t bytes = 0;
  while (const FTSENT* entry = walk ? ::fts_read(walk.get()) : nullptr) {
    if (most_entries-- == 0) return;
    if (entry->fts_info != FTS_DP && entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR) {
      // Lanes share files, with each other and with the repository.
      const auto sharers =
          entry->fts_info == FTS_F ? std::max<std::uint64_t>(entry->fts_statp->st_nlink, 1) : 1;
      bytes += std::uint64_t{512} * entry->fts_statp->st_blocks / sharers;
    }
  }
  lane.disk = bytes;
  // Only a convenience is lost if this fails.
  (void)registry.database().query("UPDATE lanes SET disk = ? WHERE name = ? AND state != 'running'",
                                  {concat(bytes), lane.name});
}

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
