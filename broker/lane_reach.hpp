// The places on the host that a lane can write. Nothing that meets a key may come from them.
#pragma once

#include "broker/setting.hpp"

namespace lanekeep::broker {

class LaneReach {
 public:
  explicit LaneReach(const Setting& setting);

  [[nodiscard]] const Strings& places() const { return places_; }

  // Whether the lane could choose what the absolute `path` leads to. Every step of every symlink counts:
  // a link that passes through the work tree can be pointed anywhere.
  [[nodiscard]] bool touches(const std::string& path) const;

  // The operator's variables, without the paths in them that are in reach. Tools such as direnv point PATH,
  // LD_LIBRARY_PATH and CA variables into the work tree. Run the program in "/", for the relative ones.
  [[nodiscard]] Environment safe_environment(const Environment& environment) const;

  // `name` is an absolute path, or is looked for on the operator's PATH.
  [[nodiscard]] Result<std::string> program(const std::string& name) const;

 private:
  Strings places_;
  std::string search_path_;
};

}  // namespace lanekeep::broker
