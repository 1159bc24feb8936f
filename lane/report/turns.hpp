// What a lane ran, changed and spent, turn by turn.
#pragma once

#include "lane/record/history.hpp"
#include "lane/report/account.hpp"
#include "lane/run/turns/checkpoints.hpp"

namespace lanekeep::report {

struct TypedCommand {
  std::string text;
  std::string direct_program;  // The program's name, if the agent started it by itself, with no shell.
  std::uint64_t programs = 1;  // It, and all that it started.
  std::uint64_t times = 1;
};

struct TurnAccount {
  std::uint64_t n = 0;
  std::string time;
  std::vector<TypedCommand> commands;
  std::vector<run::TurnChange> changes;
  bool has_checkpoint = false;
  record::Usage usage;  // With that of the side calls.
};

// There is always a turn 0. The texts are the lane's, as they are in the log.
Result<std::vector<TurnAccount>> turns_of(const registry::Lane& lane,
                                          const std::vector<record::Logged>& history);

// As in "changed a.c and 1 more, 1200 tokens in and 80 out". It has a path of the lane's in it.
std::string summary_of(const TurnAccount& turn);
// Its commands, and then its files.
Rows rows_of(const TurnAccount& turn);

}  // namespace lanekeep::report
