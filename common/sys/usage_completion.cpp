// What a shell offers at a tab. The scripts in packaging/completions/ only pass the question and the answer.
#include <algorithm>
#include <set>

#include "common/sys/quote.hpp"
#include "common/sys/usage.hpp"

namespace lanekeep::usage {
namespace {

class Completer {
 public:
  Completer(const Manual& manual, const Strings& words, const Lookup& lookup)
      : manual_(manual), words_(words), lookup_(lookup), typed_(words.back()) {}

  std::string complete() {
    std::string name;
    std::size_t next = 0;
    for (; next + 1 < words_.size() && next_names(name).contains(words_[next]); ++next)
      name = trim(concat(name, ' ', words_[next]));
    const auto* form = manual_.find(name);
    if (next + 1 == words_.size()) {
      for (const auto& word : next_names(name))
        offer(word, meaning_of(std::string(trim(concat(name, ' ', word)))));
      if (form == nullptr && typed_.starts_with('-')) offer("--help", "List the commands");
    }
    if (form != nullptr) complete_within(*form, next);
    return concat(shell_adds_, '\n', offers_);
  }

 private:
  // The words that can follow `name` in a form's name.
  [[nodiscard]] std::set<std::string> next_names(const std::string& name) const {
    const auto group = name.empty() ? "" : name + ' ';
    std::set<std::string> names;
    for (const auto& form : manual_.forms) {
      if (!form.name.empty() && form.name.starts_with(group))
        names.insert(split(form.name.substr(group.size()), ' ').at(0));
    }
    return names;
  }

  [[nodiscard]] std::string meaning_of(const std::string& name) const {
    if (const auto* form = manual_.find(name)) return form->summary;
    const auto names = next_names(name);
    return join({names.begin(), names.end()}, ", ");
  }

  static const Option* flag_named(const Form& form, std::string_view name) {
    const auto found = std::ranges::find(form.options, name, &Option::name);
    return found == form.options.end() || found->is_operand() ? nullptr : &*found;
  }

  static const Option* operand_at(const Form& form, std::size_t position) {
    for (const auto& option : form.options) {
      if (option.is_operand() && (option.count == Count::kMany || position-- == 0)) return &option;
    }
    return nullptr;
  }

  void complete_within(const Form& form, std::size_t next) {
    std::size_t operands = 0;
    for (; next + 1 < words_.size(); ++next) {
      const auto& word = words_[next];
      const auto* flag = flag_named(form, word);
      if (word == "--" && form.rest == Rest::kAfterDashes) {
        shell_adds_ = concat("command ", next + 2);
        return;
      }
      if (!word.starts_with('-')) ++operands;
      if (flag != nullptr && !flag->value.empty() && ++next + 1 == words_.size())
        return offer_values(form, *flag, "");
    }
    if (const auto equals = typed_.find('='); typed_.starts_with("--") && equals != std::string::npos) {
      const auto* flag = flag_named(form, typed_.substr(0, equals));
      if (flag != nullptr) offer_values(form, *flag, typed_.substr(0, equals + 1));
    } else if (const auto* operand = operand_at(form, operands);
               operand != nullptr && !typed_.starts_with('-')) {
      offer_values(form, *operand, "");
    } else {
      for (const auto& option : form.options) {
        if (!option.is_operand()) offer(option.name, option.help);
      }
      offer("--help", "List the options");
      if (form.rest == Rest::kAfterDashes) offer("--", "The command to run follows");
    }
  }

  void offer_values(const Form& form, const Option& option, const std::string& prefix) {
    for (const auto& choice : option.choices) offer(prefix + choice, "");
    if (lookup_) {
      for (const auto& [name, meaning] : lookup_(form, option)) offer(prefix + name, meaning);
    }
    const auto is_among = [&](std::string_view names) {
      return contains(names, concat(' ', option.placeholder(), ' '));
    };
    if (is_among(" FILE PATH GLOB OWNED_GLOB SOURCE ")) shell_adds_ = "files";
    if (is_among(" DIR FOLDER WORKTREE ")) shell_adds_ = "folders";
  }

  void offer(const std::string& word, std::string_view meaning) {
    if (word.starts_with(typed_) && printable(word) == word)
      offers_ += concat(word, '\t', printable(meaning), '\n');
  }

  const Manual& manual_;
  const Strings& words_;
  const Lookup& lookup_;
  const std::string& typed_;
  std::string shell_adds_ = "words";
  std::string offers_;
};

}  // namespace

std::string completions(const Manual& manual, const Strings& words, const Lookup& lookup) {
  return Completer(manual, words.empty() ? Strings{""} : words, lookup).complete();
}

}  // namespace lanekeep::usage
