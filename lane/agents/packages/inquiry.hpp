// Asks the operator's package manager on the host, where a repository must have no say: its answer picks the
// server that is opened and gets the token, and the manager itself runs unguarded.
#pragma once

#include "broker/lane_reach.hpp"

namespace lanekeep::agents {

class Inquiry {
 public:
  explicit Inquiry(const broker::Setting& host);

  // The operator's variables, without any that lead to where a lane can write.
  [[nodiscard]] const Environment& environment() const { return environment_; }
  // What the variable names, if that is absolute; else `usual`, below HOME.
  [[nodiscard]] std::string place(std::string_view variable_name, std::string_view usual) const;

  // The output of the first of `programs` that is installed, run in "/".
  [[nodiscard]] Result<std::string> ask(const Strings& programs, Strings arguments,
                                        const Environment& extra = {}) const;

  // A file of settings; empty if there is none. One that a lane could have written is an error.
  [[nodiscard]] Result<std::string> settings(const std::string& path) const;

 private:
  broker::LaneReach reach_;
  Environment environment_;
};

}  // namespace lanekeep::agents
