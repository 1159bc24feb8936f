// A snapshot's two stored forms. Both hold the same packed bytes, which are used where they lie.
#pragma once

#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {

inline constexpr int kSnapshotVersion = 1;

Result<> pack_snapshot(const Snapshot& snapshot, const Sink& sink);
// The folders will point into `bytes`.
Result<> unpack_snapshot(std::string_view bytes, Snapshot& snapshot);

// A baseline's file: one line with the version, then the bytes. Loading reads no folder's entries.
Result<> save_snapshot(const Snapshot& snapshot, const std::string& path);
Result<Snapshot> load_snapshot(const std::string& path);

// What `lane-evidence snapshot` prints: a few fields for scripts, and the bytes in base64 with a checksum.
Result<> write_snapshot_json(const Snapshot& snapshot, int fd);
Result<Snapshot> read_snapshot_json(const std::string& path);

}  // namespace lanekeep::evidence
