// Checks that commits are the ones that passed the gate. It needs a clone, its notes and public keys, and
// nothing of the machine on which the lanes ran.
#pragma once

#include "lane/proof/keys.hpp"
#include "lane/proof/notes.hpp"
#include "lane/proof/statement.hpp"

namespace lanekeep::proof {

struct Finding {
  std::string commit;
  std::string title;
  std::string fault;                   // Why it is not covered; empty if it is.
  std::optional<Statement> statement;  // Only one that a key signed, and that is about this very commit.
  std::string key;
};

// `revisions` are as for `git rev-list`, and `required` as for `check_requirement`. Oldest first.
Result<std::vector<Finding>> verify(const Clone& clone, const Strings& revisions, const PublicKeys& keys,
                                    const Strings& required);

}  // namespace lanekeep::proof
