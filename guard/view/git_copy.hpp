// Makes the copies that a view's git folders consist of, and keeps them up with the host's git.
#pragma once

#include <sys/stat.h>

#include "common/sys/unique_fd.hpp"
#include "guard/view/layout.hpp"

namespace lanekeep::guard {

class GitCopy {
 public:
  // Copies the layout's files in the git folder `source` to the empty folder `copy`. `refresh` will reach
  // `source` by what `way` leads to now.
  static Result<GitCopy> make(const Layout& layout, const std::string& source, const std::string& way,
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
