// A report's forms. Each has the verdict and what needs attention first, then the turns, the changes, the
// other events, the contract and the approvals.
#pragma once

#include "lane/report/account.hpp"

namespace lanekeep::report {

// Without the diffs, which `lane diff` pages better.
std::string as_text(const Account& account, bool colour);

// Diffs are left out where they would take it past what a pull request can hold.
std::string as_markdown(const Account& account);

// One page that loads nothing and runs nothing.
std::string as_html(const Account& account);

std::string as_json(const Account& account);

// Calls `rows` or `files` with the title of each section after the verdict, in order.
void each_section(const Account& account, const auto& rows, const auto& files, const auto& turns) {
  if (!account.attention.empty()) rows("Needs attention", account.attention);
  rows("The run", account.facts);
  if (!account.flagged.empty()) rows("Flagged files", account.flagged);
  if (!account.turns.empty()) turns(account.turns);
  if (!account.unowned.empty()) files("Changed and not owned", account.unowned, Tone::kBad);
  files("Changed and owned", account.owned, Tone::kPlain);
  rows("Timeline (UTC)", account.timeline);
  rows("Contract", account.contract);
  rows("Approvals", account.approvals);
}

// For the forms that cannot fold a turn away.
inline Rows turns_as_rows(const std::vector<TurnRows>& turns) {
  Rows rows;
  for (const auto& turn : turns) {
    rows.push_back(
        {{}, "turn", concat(turn.title.substr(turn.title.find(' ') + 1), ": ", turn.summary), Tone::kQuiet});
    rows.insert(rows.end(), turn.rows.begin(), turn.rows.end());
  }
  return rows;
}

std::string html_escaped(std::string_view text);

}  // namespace lanekeep::report
