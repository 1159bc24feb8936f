// All that a report says of a lane, before it is given a form. Every text in it is redacted and has no
// control character, except for a diff's tabs and line ends; markup is for each form to escape.
//
// lane/report/ tells the operator what a lane did. It trusts a record only as far as the audit log vouches
// for it, and takes all text in it for a lane's.
#pragma once

#include "common/host/console.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::report {

struct Row {
  std::string when;  // Empty outside the timeline and the approvals.
  std::string label;
  std::string text;
  Tone tone = Tone::kPlain;
};
using Rows = std::vector<Row>;

struct File {
  std::string path;  // "old -> new" for a rename.
  std::string kind;
  std::size_t added = 0;
  std::size_t removed = 0;
  std::string diff;  // The hunks, or a word on why there are none. Each line ends in a newline.
};

struct TurnRows {
  std::string title;
  std::string summary;
  Rows rows;
};

struct Account {
  std::string lane;
  std::string verdict;
  Tone tone = Tone::kBad;
  Rows attention;  // What a reviewer should not miss, from all the other parts.
  Rows facts;
  std::vector<TurnRows> turns;
  Rows flagged;  // Files that the host may later run by itself.
  std::vector<File> unowned;
  std::vector<File> owned;
  Rows timeline;
  Rows contract;
  Rows approvals;
};

// A log that fails verification is the account's first fact, and gives it no timeline.
Result<Account> account_of(registry::Registry& registry, const registry::Lane& lane);

}  // namespace lanekeep::report
