// Git's filters for a lane's own work tree, such as LFS. A filter is a program that the settings name, and
// often one from the repository itself, so it runs only behind the guard.
#pragma once

#include "common/git/host_git.hpp"
#include "common/git/repository.hpp"
#include "common/wire/boundary.hpp"

namespace lanekeep::workspace {

class GuardedFilters {
 public:
  // `git` is the host's for `tree`, and outlives this. Of `boundary`, the readable paths and the effort
  // count.
  GuardedFilters(const git::HostGit& git, git::Repository tree, wire::Boundary boundary = {})
      : git_(git), tree_(std::move(tree)), boundary_(std::move(boundary)) {}

  // Writes again, through their filters, the files that the host's git has just checked out as they are
  // stored.
  [[nodiscard]] Result<> smudge() const;
  // Those of `paths` that the host's git lists as modified only because it runs no filter.
  [[nodiscard]] Result<Strings> clean_after_all(const Strings& paths) const;

 private:
  [[nodiscard]] Result<Strings> filtered_among(const Strings& paths) const;
  [[nodiscard]] Result<std::string> run(wire::Profile profile, const Strings& arguments,
                                        const Environment& variables = {}, std::string_view input = {}) const;

  const git::HostGit& git_;
  git::Repository tree_;
  wire::Boundary boundary_;
};

}  // namespace lanekeep::workspace
