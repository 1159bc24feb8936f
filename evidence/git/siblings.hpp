// Linked work trees share their refs, so a ref may move without the lane's doing. Git leaves a trace of who
// moved it in files that belong to one work tree alone: its HEAD's reflog and its FETCH_HEAD. A change is
// put down to a sibling only if the sibling's own files account for that very ref and value.
#pragma once

#include <set>

#include "evidence/findings.hpp"
#include "evidence/git/state.hpp"

namespace lanekeep::evidence {

class SiblingWork {
 public:
  SiblingWork(const Checkout& checkout, const GitState& before, const GitState& now,
              const CompareOptions& options);

  // `value` is empty for a ref that is gone.
  [[nodiscard]] bool explains(const std::string& ref, const std::string& value) const;
  // Whether a sibling has fetched, and the lane's work tree has not.
  [[nodiscard]] bool only_they_fetched() const {
    return they_fetched_ && before_.last_fetch == now_.last_fetch;
  }

 private:
  void follow_head(const Sibling& then, const Sibling& now, std::string_view log);
  void note_fetched(std::string_view fetch_head);
  [[nodiscard]] bool explains_remote(const std::string& ref, const std::string& value) const;

  const Checkout& checkout_;
  const GitState& before_;
  const GitState& now_;
  std::set<std::pair<std::string, std::string>> tips_;     // Branches, and where siblings left them.
  std::set<std::pair<std::string, std::string>> fetched_;  // Ids, and their refs' names at the remote.
  bool they_fetched_ = false;
};

}  // namespace lanekeep::evidence
