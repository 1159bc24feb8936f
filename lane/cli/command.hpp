// A subcommand of `lane`, as data.
#pragma once

#include <functional>

#include "common/sys/arguments.hpp"

namespace lanekeep::cli {

inline constexpr int kOwnFailure = 125;

using usage::Arguments;
using usage::Count;
using usage::Option;
using usage::Rest;

inline const Option kJsonFlag{"--json", "", "Print JSON"};

struct Command {
  std::string name;  // "run", "image build".
  std::string summary;
  std::string example;
  std::vector<Option> options;
  Rest rest = Rest::kNone;
  bool needs_rest = true;
  std::string rest_label;  // As in usage::Form.
  // Returns the exit status. An error is printed as one line, and exits kOwnFailure.
  std::function<Result<int>(const Arguments&)> run;

  [[nodiscard]] usage::Form form() const { return {name, summary, example, options, rest, {}, rest_label}; }
};

}  // namespace lanekeep::cli
