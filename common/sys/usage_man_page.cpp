// A manual in roff, with the man macros.
#include <array>

#include "common/sys/install.hpp"
#include "common/sys/usage.hpp"

namespace lanekeep::usage {
namespace {

// Escapes all that roff would otherwise obey or restyle, so that what is copied from a page can be typed.
std::string roff_literal(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    constexpr std::string_view kSpecial = "\\-'`\"~^";
    constexpr std::array kEscapes{"\\e", "\\-", "\\(aq", "\\(ga", "\\(dq", "\\(ti", "\\(ha"};
    const auto index = kSpecial.find(c);
    escaped += index == std::string_view::npos ? std::string(1, c) : kEscapes.at(index);
  }
  return escaped;
}

// What stands between backquotes becomes bold.
std::string roff_prose(std::string_view text) {
  std::string line;
  for (bool code = false;; code = !code) {
    const auto mark = text.find('`');
    line += roff_literal(text.substr(0, mark));
    if (mark == std::string_view::npos) return line + '\n';
    line += code ? "\\fR" : "\\fB";
    text.remove_prefix(mark + 1);
  }
}

std::string roff_terms(std::string_view heading, const std::vector<Term>& terms) {
  auto text = terms.empty() ? "" : concat(heading, '\n');
  for (const auto& [name, meaning] : terms)
    text += concat(".TP\n\\fB", roff_literal(name), "\\fR\n", roff_prose(meaning));
  return text;
}

std::string roff_form(const Manual& manual, const Form& form) {
  auto text = concat(".SS \"", roff_literal(synopsis(manual, form)), "\"\n", roff_prose(form.summary + '.'));
  const auto own = own_options(manual, form);
  if (!own.note.empty()) text += roff_prose(own.note);
  for (const auto& option : own.options) {
    text += concat(".TP\n", option.is_operand() ? "\\fI" : "\\fB", roff_literal(option.name),
                   option.value.empty() ? "" : " \\fI" + roff_literal(option.value), "\\fR",
                   option.count == Count::kMany ? " ...\n" : "\n", roff_prose(option.help));
  }
  text += ".PP\nExample:\n.RS 4\n.EX\n";
  for (const auto& line : split(form.example, '\n')) text += roff_literal(line) + '\n';
  return text + ".EE\n.RE\n";
}

}  // namespace

std::string man_page(const Manual& manual) {
  // No date, so that a build can be reproduced; no hyphenation, which would cut flags in two.
  auto page = concat(".TH ", roff_literal(to_upper(manual.program)), " 1 \"\" \"lanekeep ", version(),
                     "\" \"lanekeep manual\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME\n", roff_literal(manual.program),
                     " \\- ", to_lower(manual.summary.substr(0, 1)), roff_prose(manual.summary.substr(1)),
                     ".SH SYNOPSIS\n");
  for (const auto& form : manual.forms) page += roff_literal(synopsis(manual, form)) + "\n.br\n";
  page += concat(roff_literal(manual.program + " --help | --version | --man"), "\n.SH DESCRIPTION\n");
  Strings paragraphs;
  for (const auto& paragraph : manual.description) paragraphs.push_back(roff_prose(paragraph));
  page += join(paragraphs, ".PP\n") + ".SH COMMANDS\n";
  for (const auto& form : manual.forms) page += roff_form(manual, form);
  page += roff_terms(".SH EXIT STATUS", manual.exit_status);
  if (!manual.environment.empty()) page += ".SH ENVIRONMENT\n";
  for (const auto& [title, terms] : manual.environment)
    page += roff_terms(".SS " + roff_literal(title), terms);
  page += roff_terms(".SH FILES", manual.files) + ".SH SEE ALSO\n";
  Strings others;
  for (const auto* program : {"lane", "lane-envscrub", "lane-evidence", "lane-exec", "lane-guard"}) {
    if (program != manual.program) others.push_back(concat("\\fB", roff_literal(program), "\\fR(1)"));
  }
  return concat(page, join(others, ", "), "\n.PP\n",
                roff_prose("The whole manual is in `share/doc/lanekeep/`, under the install's prefix."));
}

}  // namespace lanekeep::usage
