#include "common/sys/arguments.hpp"

#include <algorithm>
#include <span>

namespace lanekeep::usage {
namespace {

std::string pointer_to_help(std::string_view program, const Form& form) {
  return concat("see `", program, form.name.empty() ? "" : " ", form.name, " --help`");
}

struct SpelledFlag {
  std::string name;
  std::optional<std::string> value;  // If it is in the same word.

  static SpelledFlag of(const std::string& word) {
    if (!word.starts_with("--")) {
      return word.size() > 2 ? SpelledFlag{word.substr(0, 2), word.substr(2)} : SpelledFlag{word, {}};
    }
    const auto equals = word.find('=');
    if (equals == std::string::npos) return {word, {}};
    return {word.substr(0, equals), word.substr(equals + 1)};
  }
};

class ArgumentReader {
 public:
  ArgumentReader(std::string_view program, const Form& form, Style style, const Strings& words)
      : program_(program), form_(form), style_(style), left_(words) {}

  Result<Arguments> read() {
    if (form_.rest == Rest::kEverything) {
      read_.wants_help = left_.size() == 1 && left_[0] == "--help";
      read_.rest.assign(left_.begin(), left_.end());
      return std::move(read_);
    }
    if (const auto dashes = std::ranges::find(left_, "--");
        is_lenient() && form_.rest == Rest::kAfterDashes && dashes != left_.end()) {
      read_.rest.assign(dashes + 1, left_.end());
      left_ = {left_.begin(), dashes};
    }
    // Someone who asks for help after a slip needs it all the more.
    Result<> so_far;
    while (!left_.empty() && left_[0] != "--" && !read_.wants_help) {
      if (is_flag(left_[0])) {
        auto taken = take_flag(next());
        if (so_far) so_far = std::move(taken);
      } else if (style_ == Style::kWrapper) {
        break;
      } else {
        read_.operands.push_back(next());
      }
    }
    if (read_.wants_help && (so_far || is_lenient())) return std::move(read_);
    TRY(std::move(so_far));
    if (!left_.empty() && left_[0] == "--") next();
    auto& others = style_ == Style::kWrapper ? read_.rest : read_.operands;
    others.insert(others.end(), left_.begin(), left_.end());
    return std::move(read_);
  }

 private:
  [[nodiscard]] bool is_lenient() const { return style_ == Style::kLenient; }

  const std::string& next() { return std::exchange(left_, left_.subspan(1)).front(); }

  [[nodiscard]] bool is_flag(std::string_view word) const {
    if (!word.starts_with('-')) return false;
    if (!is_lenient()) return true;
    const bool is_long = word.starts_with("--");
    const auto first = word.substr(is_long ? 2 : 1, 1);
    return !first.empty() && !contains(is_long ? "-! \n" : "! \n0123456789", first);
  }

  Result<> take_flag(const std::string& word) {
    auto [name, value] = SpelledFlag::of(word);
    if ((name == "--help" || name == "-h") && (is_lenient() || (style_ == Style::kWrapper && !value))) {
      read_.wants_help = true;
      return {};
    }
    const auto option = std::ranges::find(form_.options, name, &Option::name);
    if (option == form_.options.end()) return unknown(word.substr(0, word.find('=')));
    const bool is_switch = option->value.empty();
    if (is_lenient() && (value == "" || (is_switch && (value == "true" || value == "{}")))) value.reset();
    if (is_switch && value) return fail(name, " takes no value; give it alone");
    if (!is_switch) {
      if (!value && !left_.empty() && !(style_ == Style::kWrapper && left_[0] == "--")) value = next();
      if (!value || (value->empty() && !is_lenient())) return fail(name, " needs a value: ", option->label());
      if (read_.has(name) && option->count != Count::kMany && style_ != Style::kWrapper)
        return fail(name, " is given more than once; keep one");
    }
    read_.given[name].push_back(value.value_or(""));
    read_.operands_before.emplace(name, read_.operands.size());
    return {};
  }

  [[nodiscard]] tl::unexpected<Error> unknown(const std::string& name) const {
    Strings known;
    for (const auto& option : form_.options) {
      if (option.name.starts_with("--")) known.push_back(option.name);
    }
    const auto meant = nearest(name, known);
    return fail(style_ == Style::kStrict ? form_.name + " has no option " : "unknown option ", name, "; ",
                meant ? concat("did you mean ", *meant, '?') : pointer_to_help(program_, form_));
  }

  std::string_view program_;
  const Form& form_;
  Style style_;
  std::span<const std::string> left_;
  Arguments read_;
};

// An operand that may be repeated can also be written `[a,b]`.
Strings items_in_operand(const std::string& word) {
  if (!word.starts_with('[') || !word.ends_with(']')) return {word};
  return split(std::string_view(word).substr(1, word.size() - 2), ',');
}

}  // namespace

Result<Arguments> parse(std::string_view program, const Form& form, Style style, const Strings& words) {
  return ArgumentReader(program, form, style, words).read();
}

Result<> name_operands(std::string_view program, const Form& form, Arguments& arguments) {
  for (const auto& word : arguments.operands) {
    const auto option = std::ranges::find_if(form.options, [&](const Option& candidate) {
      return candidate.is_operand() && (candidate.count == Count::kMany || !arguments.has(candidate.name));
    });
    if (option != form.options.end()) {
      for (auto& item : option->count == Count::kMany ? items_in_operand(word) : Strings{word})
        arguments.given[option->name].push_back(std::move(item));
    } else if (word != "--") {
      return fail("unexpected argument '", word, "'; ",
                  form.rest == Rest::kAfterDashes ? "put -- before the command to run"
                                                  : pointer_to_help(program, form));
    }
  }
  for (const auto& option : form.options) {
    if (option.count == Count::kRequired && !arguments.has(option.name))
      return fail(option.name, " is required; ", pointer_to_help(program, form));
  }
  return {};
}

}  // namespace lanekeep::usage
