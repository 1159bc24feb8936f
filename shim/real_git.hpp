// The real git: asked what only it knows, and finally become.
#pragma once

#include "common/git/real_git.hpp"
#include "common/wire/lane_card.hpp"
#include "shim/judge.hpp"

namespace lanekeep::shim {

class RealGit final : public Lookups {
 public:
  // In a lane, the card's git wins over any variable.
  RealGit(const Environment& environment, const std::optional<wire::LaneCard>& card);

  git::Settings stored_settings(const Invocation& call) override;
  git::Settings named_settings(const Invocation& call) override;
  bool knows_every_option() override;
  std::string current_branch(const Invocation& call) override;
  std::optional<std::string> output(const Invocation& call, const Strings& command) override;

  // Replaces this process. Returns only why it could not.
  [[nodiscard]] Error become(Invocation call) const;

 private:
  // Moves what `call` holds into the form that execve takes: its words, and its environment in place.
  [[nodiscard]] Strings prepare(Invocation& call) const;

  Result<git::RealGit> git_;
  std::string home_;
  std::string helpers_;
};

}  // namespace lanekeep::shim
