#include <algorithm>

#include "common/wire/json.hpp"
#include "lane/report/render.hpp"

namespace lanekeep::report {

std::string as_text(const Account& account, bool colour) {
  const auto painted = [&](std::string_view line, Tone tone) {
    return colour ? console::painted(line, tone) : std::string(line);
  };
  std::string text = concat(account.lane, ": ", painted(account.verdict, account.tone), '\n');
  const auto add_rows = [&](const Rows& rows) {
    std::size_t width = 0;
    for (const auto& row : rows) width = std::max(width, row.label.size());
    for (const auto& [when, label, what, tone] : rows) {
      text += concat("  ", when, when.empty() ? "" : "  ",
                     painted(concat(label, std::string(width + 2 - label.size(), ' '), what), tone), '\n');
    }
  };
  const auto section = [&](std::string_view title, const Rows& rows) {
    text += concat('\n', title, rows.empty() ? ": none\n" : "\n");
    add_rows(rows);
  };
  each_section(
      account, section,
      [&](std::string_view title, const std::vector<File>& files, Tone tone) {
        Rows rows;
        for (const auto& file : files)
          rows.push_back({{}, file.kind, concat(file.path, "  +", file.added, " -", file.removed), tone});
        section(title, rows);
      },
      [&](const std::vector<TurnRows>& turns) { section("Turns", turns_as_rows(turns)); });
  return text;
}

std::string as_json(const Account& account) {
  const auto rows = [](const Rows& all) {
    auto list = Json::array();
    for (const auto& row : all)
      list.push_back({{"when", row.when}, {"label", row.label}, {"text", row.text}});
    return list;
  };
  const auto files = [](const std::vector<File>& all) {
    auto list = Json::array();
    for (const auto& [path, kind, added, removed, diff] : all) {
      list.push_back(
          {{"path", path}, {"kind", kind}, {"added", added}, {"removed", removed}, {"diff", diff}});
    }
    return list;
  };
  return to_json_text({{"lane", account.lane},
                       {"verdict", account.verdict},
                       {"attention", rows(account.attention)},
                       {"turns", rows(turns_as_rows(account.turns))},
                       {"facts", rows(account.facts)},
                       {"flagged", rows(account.flagged)},
                       {"unowned", files(account.unowned)},
                       {"owned", files(account.owned)},
                       {"timeline", rows(account.timeline)},
                       {"contract", rows(account.contract)},
                       {"approvals", rows(account.approvals)}},
                      2) +
         '\n';
}

}  // namespace lanekeep::report
