// A report's forms. Each has the verdict first, then flagged files, the changes, the timeline, the contract
// and the approvals.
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

// Calls `rows` or `files` with the title of each section after the facts, in order.
void each_section(const Account& account, const auto& rows, const auto& files) {
  if (!account.flagged.empty()) rows("Flagged files", account.flagged);
  if (!account.unowned.empty()) files("Changed and not owned", account.unowned, Tone::kBad);
  files("Changed and owned", account.owned, Tone::kPlain);
  rows("Timeline (UTC)", account.timeline);
  rows("Contract", account.contract);
  rows("Approvals", account.approvals);
}

std::string html_escaped(std::string_view text);

}  // namespace lanekeep::report
