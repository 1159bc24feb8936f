// The wholly ignored folders of a copy, such as node_modules and target.
//
// A large one is shown through an overlay, which costs nothing whatever its size. But that is a mount point,
// which a command can empty and cannot remove. So a small one, which a build may well delete, is copied.
#pragma once

#include "lane/workspace/workspace.hpp"

namespace lanekeep::workspace {

// Gives each that the copy has only as an empty folder its files, or a layer. One that the session carries is
// copied, and so is each on which no overlay can be mounted.
Result<> provide_ignored_folders(const Session& session, const registry::CopyFolder& copy,
                                 const transfer::HiddenPaths& hidden);

// As `wire::Copy` has them. Makes the hidden paths absent from each.
Result<std::map<std::string, std::string>> layers_for(const evidence::Baseline& baseline,
                                                      const registry::CopyFolder& copy,
                                                      const transfer::HiddenPaths& hidden);

// For each of the folders: why no overlay can be mounted on it, or nothing. `scratch` is on the file system
// that would take the writes.
Result<Strings> try_overlays(const Strings& folders, const std::string& scratch);

}  // namespace lanekeep::workspace
