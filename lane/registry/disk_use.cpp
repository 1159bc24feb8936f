#include "lane/registry/disk_use.hpp"

#include <fts.h>
#include <sys/stat.h>

#include <array>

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
      bytes += std::uint64_t{512} * entry->fts_statp->st_blocks;
    }
  }
  lane.disk = bytes;
  // Only a convenience is lost if this fails.
  (void)registry.database().query("UPDATE lanes SET disk = ? WHERE name = ? AND state != 'running'",
                                  {concat(bytes), lane.name});
}

}  // namespace lanekeep::registry
