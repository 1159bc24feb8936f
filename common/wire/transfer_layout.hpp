// The names of the entries in the two tar archives that cross between the host and another machine.
#pragma once

#include <string_view>

namespace lanekeep::wire::layout {

// Both archives start with kVersion, and end with kEnd: tar alone cannot tell a cut from an end.
inline constexpr std::string_view kVersion = "version";
inline constexpr std::string_view kEnd = "end";
inline constexpr std::string_view kBundleVersion = "lanekeep bundle 1\n";
inline constexpr std::string_view kResultVersion = "lanekeep result 1\n";

// Followed by a path in the work tree.
inline constexpr std::string_view kTree = "tree/";

// Followed by a path in the lane's HOME. In a result these come after kEnd, and end with another.
inline constexpr std::string_view kHome = "home/";

// In a bundle. kExtra is followed by a path in the work tree that the baseline does not have as it is here:
// a git folder's, a carried one, or a change from an earlier run.
inline constexpr std::string_view kExtra = "extra/";
// Holds a path that an earlier run changed. What is there goes; any new content follows as a kExtra.
inline constexpr std::string_view kEarlier = "earlier";
// Each starts one repository's ignore rules, and holds its path. In the second, letter case does not count.
inline constexpr std::string_view kScope = "scope";
inline constexpr std::string_view kCaselessScope = "caseless-scope";
// One file of the latest scope's rules: its folder, a NUL and its text.
inline constexpr std::string_view kIgnore = "ignore";
// Holds the path of a tracked file that is absent and matches an ignore rule. If it appears, it is a change.
inline constexpr std::string_view kAwaited = "awaited";
// Holds the path of a repository whose index is worth refreshing once unpacked.
inline constexpr std::string_view kRefresh = "refresh";

// Says that the git folders are the lane's own. They come back in this folder of HOME, each at its path in
// the work tree, and the next bundle has them in place of new ones.
inline constexpr std::string_view kPrivateGit = ".lanekeep-git";

// In a result: paths, each ended by a NUL.
inline constexpr std::string_view kDeleted = "deleted";

// How `lane-guest unpack` exits where the machine has something of its own at the work tree's path.
inline constexpr int kPathTaken = 73;

}  // namespace lanekeep::wire::layout
