#include "common/sys/usage.hpp"

#include <algorithm>

#include "common/sys/install.hpp"

namespace lanekeep::usage {
namespace {

std::string wrapped(std::string_view text, std::size_t indent) {
  constexpr std::size_t kWidth = 100;
  std::string lines;
  std::size_t column = indent;
  for (const auto& word : split(text, ' ')) {
    if (column > indent && column + 1 + word.size() > kWidth) {
      lines += concat('\n', std::string(indent, ' '));
      column = indent;
    }
    if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += word.size();
  }
  return lines + '\n';
}

std::string help_section(std::string_view title, const std::vector<Term>& terms) {
  if (terms.empty()) return {};
  std::size_t widest = 0;
  for (const auto& term : terms) widest = std::max(widest, term.name.size());
  auto text = concat('\n', title, ":\n");
  for (const auto& [name, meaning] : terms)
    text += concat("  ", name, std::string(widest + 2 - name.size(), ' '), wrapped(meaning, widest + 4));
  return text;
}

std::string options_help(const Form& form) {
  std::vector<Term> operands;
  std::vector<Term> flags;
  for (const auto& option : form.options) {
    const bool repeats = option.count == Count::kMany && !option.is_operand();
    (option.is_operand() ? operands : flags)
        .push_back({option.label() + (repeats ? " ..." : ""), option.help});
  }
  return help_section("Operands", operands) + help_section("Options", flags);
}

}  // namespace

const Form* Manual::find(std::string_view name) const {
  const auto found = std::ranges::find(forms, name, &Form::name);
  return found == forms.end() ? nullptr : &*found;
}

std::vector<const Form*> Manual::forms_in(const Group& group) const {
  std::vector<const Form*> found;
  for (const auto& name : group.names) {
    for (const auto& form : forms) {
      if (form.name == name || form.name.starts_with(name + ' ')) found.push_back(&form);
    }
  }
  return found;
}

OwnOptions own_options(const Manual& manual, const Form& form) {
  const auto* other = form.like.empty() ? nullptr : manual.find(form.like);
  if (other == nullptr) return {.options = form.options};
  OwnOptions own;
  for (const auto& option : form.options) {
    const auto same = std::ranges::find(other->options, option.name, &Option::name);
    if (same == other->options.end() || same->help != option.help) own.options.push_back(option);
  }
  Strings lacking;
  for (const auto& option : other->options) {
    if (std::ranges::count(form.options, option.name, &Option::name) == 0)
      lacking.push_back(concat('`', option.name, '`'));
  }
  own.note = concat("It takes the options of `", manual.program, ' ', other->name, '`',
                    lacking.empty() ? "" : ", except " + join(lacking, ", "), '.',
                    own.options.empty() ? "" : " The following are its own.");
  return own;
}

std::string synopsis(const Manual& manual, const Form& form) {
  Strings parts = split(concat(manual.program, ' ', form.name), ' ');
  if (!std::ranges::all_of(form.options, &Option::is_operand)) parts.emplace_back("[OPTION]...");
  if (!form.operands.empty()) return concat(join(parts, " "), ' ', form.operands);
  for (const auto& option : form.options) {
    if (option.count == Count::kRequired) {
      parts.push_back(option.label());
    } else if (option.is_operand()) {
      parts.push_back(concat('[', option.name, option.count == Count::kMany ? "]..." : "]"));
    }
  }
  if (form.rest == Rest::kAfterDashes)
    parts.push_back(form.rest_label.empty() ? "-- COMMAND [ARGUMENT]..." : form.rest_label);
  if (form.rest == Rest::kEverything) parts.emplace_back("ARGUMENT...");
  return join(parts, " ");
}

std::string help(const Manual& manual, const std::string& name) {
  const auto* own = manual.find(name);
  const auto* shown = own;  // Whose example serves.
  const auto group = name.empty() ? "" : name + ' ';
  std::vector<Term> below;
  for (const auto& form : manual.forms) {
    if (&form == own || !form.name.starts_with(group)) continue;
    below.push_back({form.name, form.summary});
    if (shown == nullptr) shown = &form;
  }
  const auto call = concat(manual.program, ' ', group, "COMMAND");
  auto text = concat("Usage: ", own != nullptr ? synopsis(manual, *own) : call + " [OPTION]...", '\n');
  if (own != nullptr || name.empty())
    text += '\n' + wrapped((own != nullptr ? own->summary : manual.summary) + '.', 0);
  if (own != nullptr) text += options_help(*own);
  text += help_section("Commands", below);
  if (name.empty()) text += help_section("Exit status", manual.exit_status);
  text += "\nExample:\n";
  for (const auto& line : split(shown != nullptr ? shown->example : "", '\n'))
    text += concat("  ", line, '\n');
  return below.empty() ? text : concat(text, "\nPut --help after a command's name for its options.\n");
}

std::string overview(const Manual& manual) {
  const auto& first = manual.groups.at(0);
  std::vector<Term> usual;
  for (const auto* form : manual.forms_in(first)) usual.push_back({form->name, form->summary});
  std::vector<Term> others;
  for (const auto& group : manual.groups) {
    if (&group != &first) others.push_back({group.title, join(group.names, ", ")});
  }
  const auto& program = manual.program;
  return concat("Usage: ", program, " COMMAND [OPTION]...\n\n", wrapped(manual.summary + '.', 0),
                help_section(first.title, usual), help_section("Other commands", others), "\nExample:\n  ",
                manual.forms_in(first).at(0)->example, "\n\n`", program,
                " COMMAND --help` explains one command, and `", program, " help all` describes them all.\n");
}

std::optional<std::string> answer(const Strings& words, Manual (*manual)(), const Lookup& lookup) {
  if (words.empty()) return std::nullopt;
  if (words[0] == "--complete") return completions(manual(), {words.begin() + 1, words.end()}, lookup);
  if (words == Strings{"--markdown", "variables"}) return variables_in_markdown(manual());
  if (words.size() > 1) return std::nullopt;
  if (words[0] == "--version") return concat(manual().program, ' ', version(), '\n');
  if (words[0] == "--man") return man_page(manual());
  if (words[0] == "--markdown") return commands_in_markdown(manual());
  return std::nullopt;
}

}  // namespace lanekeep::usage
