// The names of the entries in the two tar archives that cross between the host and a VM.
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

// In a bundle. kGit is followed by a path in the work tree that is no part of any result: a git folder's.
inline constexpr std::string_view kGit = "git/";
// Each starts one repository's ignore rules, and holds its path. In the second, letter case does not count.
inline constexpr std::string_view kScope = "scope";
inline constexpr std::string_view kCaselessScope = "caseless-scope";
// One file of the latest scope's rules: its folder, a NUL and its text.
inline constexpr std::string_view kIgnore = "ignore";
// Holds the path of a tracked file that is absent and matches an ignore rule. If it appears, it is a change.
inline constexpr std::string_view kAwaited = "awaited";
// Holds the path of a repository whose index is worth refreshing once unpacked.
inline constexpr std::string_view kRefresh = "refresh";

// In a result: paths, each ended by a NUL.
inline constexpr std::string_view kDeleted = "deleted";

}  // namespace lanekeep::wire::layout
