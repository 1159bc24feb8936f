// A subcommand of `lane`, as data. One file turns these into a parser, so only it compiles CLI11.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "common/sys/result.hpp"
#include "common/sys/usage.hpp"

namespace lanekeep::cli {

inline constexpr int kOwnFailure = 125;

using usage::Count;
using usage::Option;
using usage::Rest;

inline const Option kJsonFlag{"--json", "", "Print JSON"};

struct Arguments {
  std::map<std::string, Strings, std::less<>> given;  // By Option::name.
  Strings rest;                                       // See Command::rest.

  [[nodiscard]] bool has(std::string_view name) const { return given.contains(name); }
  [[nodiscard]] Strings all(std::string_view name) const {
    return has(name) ? given.find(name)->second : Strings{};
  }
  [[nodiscard]] std::string get(std::string_view name, const std::string& otherwise = {}) const {
    return has(name) ? given.find(name)->second.back() : otherwise;
  }
};

struct Command {
  std::string name;  // "run", "image build".
  std::string summary;
  std::string example;
  std::vector<Option> options;
  Rest rest = Rest::kNone;
  // Returns the exit status. An error is printed as one line, and exits kOwnFailure.
  std::function<Result<int>(const Arguments&)> run;
};

}  // namespace lanekeep::cli
