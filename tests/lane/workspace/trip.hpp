// A round trip with no VM: the guest is a folder beside the repository.
#pragma once

#include <functional>

#include "lane/workspace/transfer/transfer.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {

class Trip {
 public:
  explicit Trip(User user = current_user()) : space(user), worktree(space.repo()) {}

  [[nodiscard]] std::string at(std::string_view name) const { return concat(space.root(), '/', name); }
  [[nodiscard]] const evidence::Baseline& baseline() const { return *baseline_; }

  void take_baseline();
  // Takes the baseline, runs `meanwhile` on the host, writes the bundle and unpacks it.
  void send(const std::string& meanwhile = {});
  // A fresh guest, from the same baseline.
  void send_again();
  std::string in_guest(const std::string& script) const;  // NOLINT(modernize-use-nodiscard)
  // The archive's bytes.
  std::string pack(const std::string& home = {}) const;  // NOLINT(modernize-use-nodiscard)
  // Ends the setup, and returns the paths that it changed.
  std::set<std::string> settle() const;  // NOLINT(modernize-use-nodiscard)
  // Reads an archive as the result, in place of any earlier one, and compares it with the baseline.
  Result<> receive(std::string_view archive);
  // Packs and receives, and returns "KIND PATH" for each change.
  Strings fetch();
  [[nodiscard]] Result<> apply() const;

  Workspace space;
  std::string worktree;
  Strings hidden;
  transfer::Extras extras;
  transfer::ResultLimits limits;
  evidence::Overlay overlay;
  std::vector<evidence::Change> changes;

 private:
  std::unique_ptr<evidence::Baseline> baseline_;
};

// Every file and symlink outside `.git` with its content and whether it can be run, and every folder.
Strings contents_of(const std::string& folder);

// Runs `body` in a new process and returns its status. An exception is printed, and is status 1.
Child in_child(const std::function<int()>& body);

}  // namespace lanekeep::test
