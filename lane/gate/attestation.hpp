// Signs what the gate found, and stores that as a note on each commit that it makes.
#pragma once

#include "lane/gate/commit_gate.hpp"
#include "lane/proof/keys.hpp"

namespace lanekeep::gate {

// Refuses a file that the lane, or its tests, could read: its signature would prove nothing.
Result<proof::PrivateKey> key_for_attesting(const registry::Lane& lane, const std::string& path);

// For `commit`, so that no branch ever has those commits without their proofs.
Result<> attest(registry::Registry& registry, const Candidate& candidate, const proof::PrivateKey& key,
                const Strings& commits);

// For a command that is repeated: fails unless the commit that it made before has a proof by this key.
Result<> check_attested(const registry::Lane& lane, const proof::PrivateKey& key, const std::string& commit);

}  // namespace lanekeep::gate
