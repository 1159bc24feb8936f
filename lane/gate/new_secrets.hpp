// Finds a secret that a file has gained, in memory that does not grow with the file.
#pragma once

#include <functional>

#include "common/sys/result.hpp"
#include "envscrub/known_values.hpp"
#include "envscrub/pattern_scanner.hpp"

namespace lanekeep::gate {

class SecretFinder {
 public:
  // A secret is anything of a known shape, one of `values`, or a match of one of `patterns`.
  static Result<SecretFinder> make(const Strings& values, const Strings& patterns);

  // ":LINE holds WHAT" for a secret in `file` that its earlier version lacks; empty if there is none.
  // `earlier` gives that version's path, and is asked only if need be.
  Result<std::string> first_new(const std::string& file,
                                const std::function<Result<std::string>()>& earlier) const;

 private:
  explicit SecretFinder(const Strings& values) : values_(values) {}

  // Calls `visit` with each secret and a digest of its bytes, until that returns false.
  using Visitor = std::function<Result<bool>(const secrets::Span& span, const std::string& digest)>;
  Result<> scan(const std::string& file, const Visitor& visit) const;

  envscrub::ValueScanner values_;
  std::vector<envscrub::PatternScanner> patterns_;
};

}  // namespace lanekeep::gate
