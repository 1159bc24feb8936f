#include <array>
#include <span>

#include "lane/report/render.hpp"

namespace lanekeep::report {
namespace {

// The browser lays out only the blocks that are on the screen, which is what makes a long diff open promptly.
constexpr std::size_t kLinesInABlock = 200;
constexpr std::size_t kMostOpenFiles = 100;
constexpr std::size_t kMostOpenTurns = 10;

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --quiet: #59626d; --line: #d3d9e0; --panel: #f5f7f9;
  --good: #116329; --warning: #7a5200; --bad: #b3202c; --added: #dcf7e1; --removed: #fde7e6; }
@media (prefers-color-scheme: dark) { :root { --page: #12161c; --ink: #e3e9f0; --quiet: #9aa5b1; --line: #353d47;
  --panel: #1b212a; --good: #5fd07a; --warning: #e3b34b; --bad: #ff8a85; --added: #14351f; --removed: #431c20; } }
body { background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto;
  max-width: 66rem; padding: 0 1rem; }
header { background: var(--panel); border-left: 6px solid; border-radius: 6px; margin-bottom: 1rem; padding: .8rem 1.2rem; }
header p { color: var(--quiet); margin: 0; }
h1 { font-size: 1.35rem; margin: 0; overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid var(--line); font-size: 1.05rem; margin: 2rem 0 .6rem; padding-bottom: .3rem; }
table { border-collapse: collapse; }
th, td { padding: .15rem 1.2rem .15rem 0; text-align: left; vertical-align: baseline; }
th, .when { font-weight: 600; white-space: nowrap; }
.when { color: var(--quiet); font-weight: 400; }
td, code, .diff { font: 13px/20px ui-monospace, monospace; overflow-wrap: anywhere; }
details { border: 1px solid var(--line); border-radius: 6px; margin: .6rem 0; overflow: hidden; }
summary { background: var(--panel); cursor: pointer; padding: .4rem .8rem; }
summary span { margin-left: .6rem; }
.diff { content-visibility: auto; tab-size: 4; white-space: pre-wrap; }
.diff > * { display: block; padding: 0 .8rem; text-decoration: none; }
.turns { max-height: 70vh; overflow-y: auto; } .turns details { margin: .3rem 0; } .turns table, .turns p { margin: .4rem .8rem; }
@media (max-width: 40rem) { .when { display: block; } th, td { padding-right: .6rem; } }
ins { background: var(--added); } del { background: var(--removed); }
.good { color: var(--good); } .warning { color: var(--warning); } .bad { color: var(--bad); } .quiet { color: var(--quiet); }
</style>
)";

std::string_view class_of(Tone tone) {
  constexpr std::array<std::string_view, 5> kClasses{"plain", "quiet", "good", "warning", "bad"};
  return kClasses.at(static_cast<std::size_t>(tone));
}

std::string html_table(const Rows& rows) {
  if (rows.empty()) return "<p class=quiet>None.</p>\n";
  std::string html = "<table>\n";
  for (const auto& [when, label, text, tone] : rows) {
    html += concat("<tr class=", class_of(tone), '>',
                   when.empty() ? "" : concat("<td class=when>", html_escaped(when)), "<th scope=row>",
                   html_escaped(label), "<td>", html_escaped(text), '\n');
  }
  return html + "</table>\n";
}

// Neighbouring lines of one kind share an element.
std::string html_block(std::span<const std::string> lines) {
  auto html = concat("<div class=diff style=\"contain-intrinsic-size: auto ", lines.size() * 20, "px\">");
  for (auto line = lines.begin(); line != lines.end();) {
    const char mark = line->front();
    const std::string_view tag = mark == '+' ? "ins" : mark == '-' ? "del" : "span";
    html += concat('<', tag, contains("+- ", {&mark, 1}) ? ">" : " class=quiet>");
    for (; line != lines.end() && line->front() == mark; ++line) html += html_escaped(*line) + '\n';
    html += concat("</", tag, '>');
  }
  return html + "</div>";
}

std::string html_file(const File& file, Tone tone, bool open) {
  auto html = concat(open ? "<details open>" : "<details>", "<summary><code class=", class_of(tone), '>',
                     html_escaped(file.path), "</code><span class=quiet>", html_escaped(file.kind),
                     "</span><span class=good>+", file.added, "</span><span class=bad>−", file.removed,
                     "</span></summary>");
  const auto lines = split(file.diff, '\n');
  for (std::size_t at = 0; at < lines.size(); at += kLinesInABlock) {
    html += html_block(std::span(lines).subspan(at, std::min(kLinesInABlock, lines.size() - at)));
  }
  return html + "</details>\n";
}

// A long conversation scrolls in a box of its own, so that the diff stays near.
std::string html_turns(const std::vector<TurnRows>& turns) {
  std::string html = "<h2>Turns</h2>\n<div class=turns tabindex=0>\n";
  for (const auto& [title, summary, rows] : turns) {
    html += concat(turns.size() <= kMostOpenTurns && !rows.empty() ? "<details open>" : "<details>",
                   "<summary><b>", html_escaped(title), "</b><span class=quiet>", html_escaped(summary),
                   "</span></summary>", html_table(rows), "</details>\n");
  }
  return html + "</div>\n";
}

}  // namespace

std::string html_escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    if (contains("<>&\"'", {&c, 1})) {
      html += concat("&#", static_cast<int>(c), ';');
    } else {
      html += c;
    }
  }
  return html;
}

std::string as_html(const Account& account) {
  auto html = concat(
      kHead, "<title>Lane ", html_escaped(account.lane), "</title>\n<header class=", class_of(account.tone),
      "><h1>", html_escaped(account.verdict), "</h1><p>Lane ", html_escaped(account.lane), "</p></header>\n");
  each_section(
      account,
      [&](std::string_view title, const Rows& rows) {
        html += concat("<h2>", title, "</h2>\n", html_table(rows));
      },
      [&](std::string_view title, const std::vector<File>& files, Tone tone) {
        html += concat("<h2>", title, "</h2>\n", files.empty() ? html_table({}) : "");
        for (std::size_t i = 0; i < files.size(); ++i) html += html_file(files[i], tone, i < kMostOpenFiles);
      },
      [&](const std::vector<TurnRows>& turns) { html += html_turns(turns); });
  return html;
}

}  // namespace lanekeep::report
