// A snapshot's two stored forms. Both hold packed bytes, which are used where they lie.
#pragma once

#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {

// Version 2 adds what only undo needs: each file's and folder's access, and a table of where each folder is.
inline constexpr int kSnapshotVersion = 1;
inline constexpr int kBaselineVersion = 2;

Result<> pack_snapshot(const Snapshot& snapshot, const Sink& sink, int version = kSnapshotVersion);
// The folders will point into `bytes`.
Result<> unpack_snapshot(std::string_view bytes, Snapshot& snapshot, int version = kSnapshotVersion);

// A baseline's file: one line with the version, then the bytes. Loading reads no folder's entries.
Result<> save_snapshot(const Snapshot& snapshot, const std::string& path);
Result<Snapshot> load_snapshot(const std::string& path);
// Only the folders at or below `trees`, those at `paths`, and those above either. Version 1 is loaded whole.
Result<Snapshot> load_snapshot_around(const std::string& path, const Strings& trees, const Strings& paths);

// What `lane-evidence snapshot` prints: a few fields for scripts, and the bytes in base64 with a checksum.
Result<> write_snapshot_json(const Snapshot& snapshot, int fd);
Result<Snapshot> read_snapshot_json(const std::string& path);

}  // namespace lanekeep::evidence
