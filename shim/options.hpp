// A model of git's parse-options: bundles, abbreviations, negations, values and `--`.
#pragma once

#include <optional>
#include <vector>

#include "common/sys/text.hpp"
#include "shim/ruling.hpp"

namespace lanekeep::shim {

enum class Parsing {
  kAnywhere,        // Options may follow operands.
  kBeforeOperands,  // The first operand ends the options.
  kFirstPass,       // Unknown options are left for a later parser, and nothing is abbreviated.
};

// `options` is a list of "s", "long" or "s,long", separated by spaces. A final `=` takes a value, `?` takes
// one only if it is attached, and `~` takes the next word if there is one. An option goes by its last name.
struct Syntax {
  std::string_view options;
  Parsing parsing = Parsing::kAnywhere;
};

struct ParsedOptions {
  struct Given {
    std::string_view name;
    std::string_view value;
    bool negated = false;
    bool certain = true;  // Not so for an abbreviation that versions of git read differently.
  };
  std::vector<Given> given;
  Strings operands;
  std::string unlisted;  // The first option that is not in the table.
  std::string unclear;   // The first that leaves it open whether the next word is its value.

  // Each takes names separated by spaces, and gives one that is in force at the end of the call.
  [[nodiscard]] const Given* surely(std::string_view names) const;
  [[nodiscard]] const Given* possibly(std::string_view names) const;
  [[nodiscard]] std::string value(std::string_view name) const;
};

// The result points into both arguments.
ParsedOptions parse_options(const Syntax& syntax, Words words);

// "-w" or "--output".
std::string spelled(const ParsedOptions::Given& option);

// Whether `word` is one of the space-separated `words`.
bool among(std::string_view words, std::string_view word);

}  // namespace lanekeep::shim
