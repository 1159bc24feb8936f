// The baseline's own copies of files that git could not give back, ignored ones such as `.env` among them.
#pragma once

#include "evidence/git/hash.hpp"
#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {

// Every lane waits for these copies, and a build tree may hold gigabytes that nobody would miss.
inline constexpr std::uint64_t kLargestIgnoredKept = std::uint64_t{16} << 20;
inline constexpr std::uint64_t kMostIgnoredBytesKept = std::uint64_t{32} << 20;
inline constexpr std::size_t kMostIgnoredKept = 500;
inline constexpr std::size_t kMostInSmallFolder = 100;
inline constexpr std::size_t kMostFoldersTried = 32;

// Copies `file` into `folder`, readable by its owner alone, and returns its id, which names the copy.
// The id is empty for a file that cannot be read.
Result<std::string> keep_copy(const FileAt& file, HashKind hash, const std::string& folder);

// Whether the wholly ignored folder at `path` holds so few names, at any depth, that it costs next to nothing
// to enter it. A cache, or a folder with a repository in it, does not count as small.
bool is_small_folder(int root, const std::string& path);

// Copies the snapshot's ignored files into `folder` as far as the limits go, and marks them as kept.
Result<> keep_ignored_files(Snapshot& snapshot, const std::string& folder);

}  // namespace lanekeep::evidence
