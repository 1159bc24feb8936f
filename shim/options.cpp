#include "shim/options.hpp"

#include <algorithm>
#include <utility>

namespace lanekeep::shim {
namespace {

struct OptionRow {
  char letter = 0;
  std::string_view name;
  char takes = 0;  // '=', '?', '~', or nothing.

  [[nodiscard]] bool is_long() const { return name.size() > 1; }
};

std::vector<OptionRow> rows_of(std::string_view table) {
  std::vector<OptionRow> rows;
  rows.reserve(table.size() / 4);
  while (!table.empty()) {
    OptionRow row{.name = table.substr(0, table.find(' '))};
    table.remove_prefix(std::min(row.name.size() + 1, table.size()));
    if (contains("=?~", row.name.substr(row.name.size() - 1))) {
      row.takes = row.name.back();
      row.name.remove_suffix(1);
    }
    if (row.name.size() == 1 || row.name[1] == ',') row.letter = row.name[0];
    if (row.letter != 0 && row.is_long()) row.name.remove_prefix(2);
    rows.push_back(row);
  }
  return rows;
}

class OptionParser {
 public:
  OptionParser(const Syntax& syntax, Words words)
      : rows_(rows_of(syntax.options)), parsing_(syntax.parsing), rest_(words) {}

  ParsedOptions parse() {
    while (!rest_.empty()) {
      const std::string_view word = rest_[0];
      const bool operand = word.size() < 2 || word[0] != '-';
      if (operand && parsing_ == Parsing::kBeforeOperands && row_for(word) == nullptr) break;
      rest_ = rest_.subspan(1);
      if (word == "--" || word == "--end-of-options") break;
      if (operand) {
        parsed_.operands.emplace_back(word);
      } else if (word[1] == '-') {
        read_long(word);
      } else {
        read_bundle(word);
      }
    }
    parsed_.operands.insert(parsed_.operands.end(), rest_.begin(), rest_.end());
    return std::move(parsed_);
  }

 private:
  struct Candidate {
    const OptionRow* row;
    bool negated;

    [[nodiscard]] bool takes_next() const { return !negated && (row->takes == '=' || row->takes == '~'); }
  };

  // grep's parentheses are options without a dash.
  [[nodiscard]] const OptionRow* row_for(std::string_view word) const {
    return word == "(" || word == ")" ? row_for(word[0]) : nullptr;
  }
  [[nodiscard]] const OptionRow* row_for(char letter) const {
    const auto row = std::ranges::find(rows_, letter, &OptionRow::letter);
    return row == rows_.end() ? nullptr : &*row;
  }

  std::string_view next_word() {
    if (rest_.empty()) return {};
    const std::string_view word = rest_[0];
    rest_ = rest_.subspan(1);
    return word;
  }

  void note_unlisted(std::string_view word) {
    if (parsing_ != Parsing::kFirstPass && parsed_.unlisted.empty()) parsed_.unlisted = word;
  }

  void read_bundle(std::string_view word) {
    for (auto letters = word.substr(1); !letters.empty();) {
      const bool digit = letters[0] >= '0' && letters[0] <= '9';
      const auto* row = row_for(digit && row_for('#') != nullptr ? '#' : letters[0]);  // `#` is -NUM.
      if (row == nullptr) return note_unlisted(word);
      letters.remove_prefix(1);
      auto value = row->takes == 0 ? std::string_view() : std::exchange(letters, {});
      if (value.empty() && Candidate{row, false}.takes_next()) value = next_word();
      parsed_.given.push_back({row->name, value});
    }
  }

  [[nodiscard]] std::vector<Candidate> candidates_for(std::string_view name) const {
    const auto exact = [&](std::string_view wanted) {
      return std::ranges::find_if(rows_,
                                  [&](const auto& row) { return row.is_long() && row.name == wanted; });
    };
    const bool negative = name.starts_with("no-");
    if (const auto row = exact(name); row != rows_.end()) return {{&*row, false}};
    if (const auto row = negative ? exact(name.substr(3)) : rows_.end(); row != rows_.end())
      return {{&*row, true}};
    std::vector<Candidate> candidates;
    for (const auto& row : rows_) {
      if (!row.is_long() || parsing_ == Parsing::kFirstPass) continue;
      if (row.name.starts_with(name)) candidates.push_back({&row, false});
      const auto negation = concat("no-", row.name);
      if (negation.starts_with(name) && exact(negation) == rows_.end()) candidates.push_back({&row, true});
    }
    return candidates;
  }

  // A git that lacks some of an abbreviation's candidates may accept it, so each of them counts as possible.
  void read_long(std::string_view word) {
    const auto name = word.substr(2, word.find('=') - 2);
    const bool attached = name.size() + 2 < word.size();
    const auto candidates = candidates_for(name);
    if (candidates.empty()) return note_unlisted(word);
    const auto taking = attached ? 0 : std::ranges::count_if(candidates, &Candidate::takes_next);
    const bool all_take = taking == std::ssize(candidates);
    if (taking > 0 && !all_take && parsed_.unclear.empty()) parsed_.unclear = word;
    const auto value = attached ? word.substr(name.size() + 3) : all_take ? next_word() : std::string_view();
    for (const auto& [row, negated] : candidates) {
      parsed_.given.push_back({row->name, value, negated, candidates.size() == 1});
    }
  }

  std::vector<OptionRow> rows_;
  Parsing parsing_;
  Words rest_;
  ParsedOptions parsed_;
};

// Doubt counts for the option when `doubt_counts`, and against it otherwise.
const ParsedOptions::Given* in_force(const ParsedOptions& parsed, std::string_view names, bool doubt_counts) {
  Strings cancelled;
  for (auto option = parsed.given.rbegin(); option != parsed.given.rend(); ++option) {
    if (!among(names, option->name) || std::ranges::count(cancelled, option->name) > 0) continue;
    if (!option->negated && (option->certain || doubt_counts)) return &*option;
    if (option->negated && (option->certain || !doubt_counts)) cancelled.emplace_back(option->name);
  }
  return nullptr;
}

}  // namespace

const ParsedOptions::Given* ParsedOptions::surely(std::string_view names) const {
  return in_force(*this, names, false);
}

const ParsedOptions::Given* ParsedOptions::possibly(std::string_view names) const {
  return in_force(*this, names, true);
}

std::string ParsedOptions::value(std::string_view name) const {
  const auto* option = possibly(name);
  return std::string(option == nullptr ? "" : option->value);
}

ParsedOptions parse_options(const Syntax& syntax, Words words) { return OptionParser(syntax, words).parse(); }

std::string spelled(const ParsedOptions::Given& option) {
  return concat(option.name.size() == 1 ? "-" : "--", option.name);
}

bool among(std::string_view words, std::string_view word) {
  if (word.empty() || contains(word, " ")) return false;
  for (auto at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const auto end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

}  // namespace lanekeep::shim
