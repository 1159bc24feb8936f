// What `lane-evidence` was asked to do.
#pragma once

#include "common/sys/usage.hpp"
#include "evidence/tree/against_index.hpp"
#include "evidence/verdict.hpp"

namespace lanekeep::evidence {

struct Request {
  enum class Action { kPrint, kSnapshot, kCheck, kOverlap };

  Action action = Action::kPrint;
  std::string text;  // For kPrint: help, or the like.
  std::string worktree;
  std::string before;  // A snapshot's file.
  ExpectedHead before_state;
  std::string guard_log;
  bool json = false;
  CompareOptions options;
  Terms terms;
  Strings globs, with;  // For `overlap`.
};

usage::Manual manual();

Result<Request> parse_request(const Strings& words);

}  // namespace lanekeep::evidence
