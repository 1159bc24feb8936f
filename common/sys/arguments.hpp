// The one parser of command lines. It reads the same Form that the help is made from.
#pragma once

#include <map>

#include "common/sys/result.hpp"
#include "common/sys/usage.hpp"

namespace lanekeep::usage {

// All take `--flag VALUE`, `--flag=VALUE` and `-fVALUE`, a value that starts with a dash, a switch more than
// once, and `--` to end the flags. Scripts rely on the ways in which they differ.
enum class Style {
  // For people. Flags and operands mix. A value may be empty, though `--flag=` still takes the next word. A
  // switch may be spelled `--switch=true`. A word that no flag could start like, such as `-` or `-1`, is an
  // operand. Where the form has a command, the first `--` starts it, even in a value's place.
  kLenient,
  // For a program that runs another. The first word that is no flag starts that command, and `--` is never
  // taken for a forgotten value. Any flag may be repeated.
  kWrapper,
  // For a program whose exit status is a verdict. Flags and operands mix, and --help is not known: a file of
  // that name among a script's operands must not make it exit 0.
  kStrict,
};

struct Arguments {
  std::map<std::string, Strings, std::less<>> given;  // By Option::name. A switch has empty values.
  Strings operands;
  Strings rest;                                                     // See Form::rest.
  std::map<std::string, std::size_t, std::less<>> operands_before;  // Each flag's first use.
  bool wants_help = false;                                          // If so, nothing else is complete.

  [[nodiscard]] bool has(std::string_view name) const { return given.contains(name); }
  [[nodiscard]] Strings all(std::string_view name) const {
    return has(name) ? given.find(name)->second : Strings{};
  }
  [[nodiscard]] std::string get(std::string_view name, const std::string& otherwise = {}) const {
    return has(name) ? given.find(name)->second.back() : otherwise;
  }
};

// `words` are those after the form's name. No error repeats a flag's value, which may be a secret.
Result<Arguments> parse(std::string_view program, const Form& form, Style style, const Strings& words);

// Enters the operands in `given`, under the names that the form has for them. Fails if there are too many, or
// if anything that is required is missing.
Result<> name_operands(std::string_view program, const Form& form, Arguments& arguments);

}  // namespace lanekeep::usage
