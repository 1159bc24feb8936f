// Makes the copies that a view's git folders consist of, and keeps them up with the host's git.
#pragma once

#include <sys/stat.h>

#include "common/sys/unique_fd.hpp"
#include "guard/view/git_view.hpp"

namespace lanekeep::guard {

class GitCopy {
 public:
  // Copies those of `files` that lie in the git folder `source` to the empty folder `copy`.
  static Result<GitCopy> make(const View& view, const GitFiles& files, const std::string& source,
                              const std::string& copy);

  // Copies again what the host has replaced. It uses descriptors alone, so it works from inside the lane.
  void refresh();

 private:
  struct Followed {
    std::string name;
    struct stat copied {};
  };
  Result<> update(Followed& file) const;

  UniqueFd source_;
  UniqueFd copy_;
  std::vector<Followed> followed_;
};

}  // namespace lanekeep::guard
