// What `lane-evidence` was asked to do.
#pragma once

#include "evidence/tree/against_index.hpp"
#include "evidence/verdict.hpp"

namespace lanekeep::evidence {

struct Request {
  enum class Action { kHelp, kVersion, kSnapshot, kCheck, kOverlap };

  Action action = Action::kHelp;
  std::string worktree;
  std::string before;  // A snapshot's file.
  ExpectedHead before_state;
  std::string guard_log;
  bool json = false;
  CompareOptions options;
  Terms terms;
  Strings globs, with;  // For `overlap`.
};

extern const std::string_view kUsage;

Result<Request> parse_request(const Strings& words);

}  // namespace lanekeep::evidence
