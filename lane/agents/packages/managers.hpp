// What each package manager is configured with on the host, and how to tell its twin in the lane.
#pragma once

#include "lane/agents/packages/inquiry.hpp"
#include "lane/agents/preset.hpp"

namespace lanekeep::agents {

struct Configuration {
  std::vector<broker::PackageRegistry> registries;
  Strings other_destinations;  // Of files and checksums. They get no token.
  Environment variables;       // For the lane; neither these nor the files hold a credential.
  Files files;
  Strings dropped;         // Variables that would override them.
  Strings token_files;     // Files on the host that hold a credential.
  bool redirects = false;  // Whether its registries send downloads to storage that cannot be opened.
  Strings caches;          // Folders below the lane's HOME.
};

Result<Configuration> ask_npm(const Inquiry& inquiry);
Result<Configuration> ask_pip(const Inquiry& inquiry);
Result<Configuration> ask_cargo(const Inquiry& inquiry);
Result<Configuration> ask_go(const Inquiry& inquiry);

}  // namespace lanekeep::agents
