#include "broker/binding.hpp"

#include <algorithm>

#include "common/sys/quote.hpp"

namespace lanekeep::broker {
namespace {

// Takes one word off `text`, which starts with it.
Result<std::optional<std::string>> take_binding_word(std::string_view& text) {
  std::string word;
  std::size_t at = 0;
  bool star = false;
  for (; at < text.size() && !trim(text.substr(at, 1)).empty(); ++at) {
    if (text[at] == '\'' || text[at] == '"') {
      const auto end = text.find(text[at], at + 1);
      if (end == std::string_view::npos) return fail("a quote is not closed");
      word += text.substr(at + 1, end - at - 1);
      at = end;
    } else if (contains("|&;<>`$", text.substr(at, 1))) {
      return fail("no shell runs it, so '", text[at], "' would do nothing; quote it if it is meant as text");
    } else {
      star = star || text[at] == '*';
      word += text[at];
    }
  }
  text = trim(text.substr(at));
  if (!star) return word;
  if (at > 1) return fail("'*' stands for one whole word; quote it if it is meant as text");
  return std::nullopt;
}

}  // namespace

Result<Binding> Binding::parse(std::string_view text) {
  const auto refuse = [&](std::string_view why) {
    return fail("cannot bind '", printable(text), "': ", why);
  };
  Binding binding;
  for (auto rest = trim(text); !rest.empty();) {
    auto word = take_binding_word(rest);
    if (!word) return refuse(word.error().message);
    binding.words.push_back(std::move(*word));
  }
  const auto program = binding.words.empty() ? "" : binding.words[0].value_or("");
  if (program.empty()) return refuse("its first word must name a program");
  if (contains(program, "/") && !program.starts_with('/')) {
    return refuse("the program must be a name on PATH or an absolute path, outside the work tree");
  }
  return binding;
}

bool Binding::matches(const Strings& command) const {
  return std::ranges::equal(words, command, [](const auto& slot, const std::string& word) {
    if (word.find('\0') != std::string::npos) return false;  // exec would cut the word there.
    return slot ? *slot == word : !word.empty() && !word.starts_with('-');
  });
}

std::optional<Bound> find_binding(const std::vector<Secret>& secrets, const Strings& command) {
  for (const auto& secret : secrets) {
    for (const auto& text : secret.commands) {
      const auto binding = Binding::parse(text);
      if (binding && binding->matches(command)) return Bound{&secret, text};
    }
  }
  return std::nullopt;
}

}  // namespace lanekeep::broker
