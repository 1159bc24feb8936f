// All that comes from a lane goes in a code span or block, where Markdown has no markup, link or mention.
#include <algorithm>

#include "lane/report/render.hpp"

namespace lanekeep::report {
namespace {

// GitHub takes 65,536 characters.
constexpr std::size_t kRoomForDiffs = 30'000;
constexpr std::size_t kRoomForAList = 5'000;

// More backticks than `text` has in a row, so that it cannot close its own fence.
std::string fence_for(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char c : text) least = std::max(least, (run = c == '`' ? run + 1 : 0) + 1);
  std::string fence(least, '`');
  return fence;
}

std::string code_span(std::string_view text) {
  const auto fence = fence_for(text, 1);
  const auto* gap = fence.size() > 1 || text.empty() ? " " : "";
  return concat(fence, gap, text, gap, fence);
}

std::string as_list(const Strings& items) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (text.size() > kRoomForAList) return concat(text, "- and ", items.size() - i, " more\n");
    text += concat("- ", items[i], '\n');
  }
  return items.empty() ? "None.\n" : text;
}

std::string row_list(const Rows& rows) {
  Strings items;
  for (const auto& [when, label, text, tone] : rows) {
    // The contract's labels come from a lane's supervisor.
    const bool plain = label.find_first_not_of("abcdefghijklmnopqrstuvwxyz -") == std::string::npos;
    const auto* stress = tone == Tone::kBad || tone == Tone::kWarning ? "**" : "";
    items.push_back(concat(when.empty() ? "" : code_span(when) + ' ', stress,
                           plain ? label : code_span(label), stress, ": ", code_span(text)));
  }
  return as_list(items);
}

}  // namespace

std::string as_markdown(const Account& account) {
  auto text =
      concat("## Lane ", code_span(account.lane), account.tone == Tone::kGood ? " passed\n\n" : " failed\n\n",
             code_span(account.verdict), '\n');
  std::size_t room = kRoomForDiffs;
  each_section(
      account,
      [&](std::string_view title, const Rows& rows) {
        text += concat("\n### ", title, "\n\n", row_list(rows));
      },
      [&](std::string_view title, const std::vector<File>& files, Tone /*tone*/) {
        Strings items;
        std::string diffs;
        std::size_t left_out = 0;
        for (const auto& file : files) {
          items.push_back(concat(file.kind, ' ', code_span(file.path), " +", file.added, " −", file.removed));
          const auto fence = fence_for(file.diff, 3);
          const auto block =
              concat('\n', code_span(file.path), "\n\n", fence, "diff\n", file.diff, fence, '\n');
          if (block.size() > room) {
            ++left_out;
          } else if (!file.diff.empty()) {
            room -= block.size();
            diffs += block;
          }
        }
        text += concat("\n### ", title, "\n\n", as_list(items));
        if (!diffs.empty()) text += concat("\n<details><summary>Diff</summary>\n", diffs, "\n</details>\n");
        if (left_out > 0) text += concat("\nToo long to show here: ", count_of(left_out, "diff"), ".\n");
      },
      [&](const std::vector<TurnRows>& turns) {
        text += concat("\n### Turns\n\n", row_list(turns_as_rows(turns)));
      });
  return text;
}

}  // namespace lanekeep::report
