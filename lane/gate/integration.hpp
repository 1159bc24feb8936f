// Whether a commit that brings lanes together may be merged, pushed or deployed.
#pragma once

#include "lane/gate/checklist.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::gate {

struct Proposal {
  std::string candidate;  // A revision in the repository around the current folder.
  std::vector<registry::Lane> lanes;
  Strings tests;  // Besides those of the lanes' policies.
  std::string docs_not_needed;
  std::string rollback;
  std::string verification;  // A file.
  bool shadow = false;
};

struct Revision {
  std::string repository;  // Its common git folder.
  std::string name;        // The ref, in full; else the commit.
  std::string commit;
};

Result<Revision> find_revision(const registry::Registry& registry, const std::string& revision);

struct Integration {
  Revision candidate;
  Checklist checklist;
};

// The result is kept in the registry, and added to each lane's audit log.
Result<Integration> check_integration(registry::Registry& registry, const Proposal& proposal);

struct Clearance {
  Strings lanes;
  std::string rollback;
};

// Fails unless the gate was passed when it was last run on exactly this commit.
Result<Clearance> require_integration(registry::Registry& registry, const std::string& repository,
                                      const std::string& commit);

}  // namespace lanekeep::gate
