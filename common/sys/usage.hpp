// A program's command line, as data. Its parser, its --help, its man page, its completions and its page in
// the manual are all made from this.
#pragma once

#include <functional>
#include <optional>

#include "common/sys/text.hpp"

namespace lanekeep::usage {

enum class Count { kOptional, kRequired, kMany };

struct Option {
  std::string name;  // "--own"; without dashes, an operand such as "LANE".
  // "GLOB"; empty for a flag and for an operand. A shell completes FILE, PATH, DIR and their like as paths.
  std::string value;
  std::string help;
  Count count = Count::kOptional;
  Strings choices;  // What a shell offers for it.

  [[nodiscard]] bool is_operand() const { return !name.starts_with('-'); }
  [[nodiscard]] const std::string& placeholder() const { return is_operand() ? name : value; }
  [[nodiscard]] std::string label() const { return value.empty() ? name : concat(name, ' ', value); }
};

// What a command makes of words that are not its own.
enum class Rest {
  kNone,
  kAfterDashes,  // `-- COMMAND...`
  kEverything,   // All that follows the command's name, unparsed.
};

// One way to call a program.
struct Form {
  std::string name;  // "run", "image build"; empty where no word names it.
  std::string summary;
  std::string example;  // For a POSIX shell. It may take several lines.
  std::vector<Option> options;
  Rest rest = Rest::kNone;
  std::string operands;    // How the synopsis ends, where `options` and `rest` cannot tell.
  std::string rest_label;  // How the synopsis shows Rest::kAfterDashes, if not as a required command.
  std::string like;        // A form that has most of these options. The manual lists only the difference.
};

struct Term {
  std::string name;
  std::string meaning;
};

// Commands that serve one purpose. A name such as "vm" stands for every form that starts with it.
struct Group {
  std::string title;
  Strings names;
};

struct Variables {
  std::string title;
  std::vector<Term> terms;
};

struct Manual {
  std::string program;
  std::string summary;
  Strings description;  // Paragraphs.
  std::vector<Form> forms;
  std::vector<Group> groups;  // None, or enough for every form. The first is what a newcomer needs.
  std::vector<Term> exit_status;
  std::vector<Variables> environment;
  std::vector<Term> files;

  [[nodiscard]] const Form* find(std::string_view name) const;
  [[nodiscard]] std::vector<const Form*> forms_in(const Group& group) const;
};

// "lane show LANE [OPTION]..."
std::string synopsis(const Manual& manual, const Form& form);

// The help of the form called `name`, and a list of those whose names go on from it.
std::string help(const Manual& manual, const std::string& name = {});

// One screen for a program with groups: the first group in full, and only the names in the others.
std::string overview(const Manual& manual);

// A form's options, less those that it shares with the form that it is like.
struct OwnOptions {
  std::string note;  // A sentence about the shared ones, if there are any.
  std::vector<Option> options;
};
OwnOptions own_options(const Manual& manual, const Form& form);

std::string man_page(const Manual& manual);
std::string commands_in_markdown(const Manual& manual);
std::string variables_in_markdown(const Manual& manual);

// The values that exist just now for an option, such as the names of lanes.
using Lookup = std::function<std::vector<Term>(const Form&, const Option&)>;

// What could stand for the last of `words`, which are a command line without the program's name. The first
// line says what the shell is to add: `words` (nothing), `files`, `folders`, or `command N` where another
// command starts at word N, from 1. Each further line is a word, a tab and its meaning.
std::string completions(const Manual& manual, const Strings& words, const Lookup& lookup = {});

// The answer to --version, --man, --markdown [variables] or --complete WORD..., which every program takes
// as its first words. `manual` is called only then, so an ordinary start pays nothing for it.
std::optional<std::string> answer(const Strings& words, Manual (*manual)(), const Lookup& lookup = {});

}  // namespace lanekeep::usage
