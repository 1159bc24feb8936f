// A program's part of the reference pages, which scripts/reference.py puts together.
#include "common/sys/usage.hpp"

namespace lanekeep::usage {
namespace {

// Help is plain text apart from its backquotes, so a glob such as ** must not turn into emphasis.
std::string markdown_prose(std::string_view text) {
  std::string escaped;
  bool code = false;
  for (const char c : text) {
    if (c == '`') code = !code;
    if (c == '|' || (!code && std::string_view("*<[$\\").find(c) != std::string_view::npos)) escaped += '\\';
    escaped += c;
  }
  return escaped + (text.ends_with('.') || text.ends_with(':') ? "" : ".");
}

std::string markdown_table(std::string_view heading, const std::vector<Term>& terms) {
  auto text = terms.empty() ? "" : concat("\n| ", heading, " | Meaning |\n|---|---|\n");
  for (const auto& [name, meaning] : terms)
    text += concat("| `", name, "` | ", markdown_prose(meaning), " |\n");
  return text;
}

std::string markdown_form(const Manual& manual, const Form& form) {
  const auto own = own_options(manual, form);
  std::vector<Term> options;
  options.reserve(own.options.size());
  for (const auto& option : own.options)
    options.push_back({option.label() + (option.count == Count::kMany ? " ..." : ""), option.help});
  return concat("\n### ", trim(concat(manual.program, ' ', form.name)), "\n\n", markdown_prose(form.summary),
                "\n\n```sh\n", form.example, "\n```\n\nUsage: `", synopsis(manual, form), "`\n",
                own.note.empty() ? "" : concat('\n', own.note, '\n'), markdown_table("Argument", options));
}

}  // namespace

std::string commands_in_markdown(const Manual& manual) {
  std::string text;
  if (manual.groups.empty()) {
    text = concat("\n## ", manual.summary, '\n');
    for (const auto& form : manual.forms) text += markdown_form(manual, form);
    return text + markdown_table("Exit status", manual.exit_status);
  }
  text = "\n| For | Commands |\n|---|---|\n";
  std::string sections;
  for (const auto& group : manual.groups) {
    Strings links;
    sections += concat("\n## ", group.title, '\n');
    for (const auto* form : manual.forms_in(group)) {
      links.push_back(
          concat('[', form->name, "](#", manual.program, '-', join(split(form->name, ' '), "-"), ')'));
      sections += markdown_form(manual, *form);
    }
    text += concat("| ", group.title, " | ", join(links, ", "), " |\n");
  }
  return concat(text, sections, "\n## Exit status\n", markdown_table("Status", manual.exit_status));
}

std::string variables_in_markdown(const Manual& manual) {
  std::string text;
  for (const auto& [title, terms] : manual.environment)
    text += concat("\n## ", title, '\n', markdown_table("Variable", terms));
  return text;
}

}  // namespace lanekeep::usage
