// Numbers a run's turns, and takes a checkpoint at the end of each.
#pragma once

#include "lane/record/record.hpp"
#include "lane/run/turns/checkpoints.hpp"

namespace lanekeep::run {

// Nothing that goes wrong with a checkpoint stops the lane. Its changes then count to the next turn.
class Turns {
 public:
  Turns(const registry::Lane& lane, const workspace::Workspace& workspace, workspace::Session& session,
        record::Record& record)
      : lane_(lane), workspace_(workspace), session_(session), record_(record) {}

  // The broker's event, in the lane's own numbers. The request waits meanwhile.
  Result<record::Event> number(const record::Event& event);
  // The command has ended.
  Result<> finish();

 private:
  Result<> start();
  Result<> end_turn();
  Result<> take_checkpoint();

  const registry::Lane& lane_;
  const workspace::Workspace& workspace_;
  workspace::Session& session_;
  record::Record& record_;
  std::optional<Checkpoints> checkpoints_;
  bool started_ = false;
  bool has_warned_ = false;
  std::uint64_t turn_ = 0;
  std::map<std::uint64_t, std::uint64_t> turn_of_request_;
};

}  // namespace lanekeep::run
