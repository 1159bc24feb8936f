// Masks secrets in a stream before it is stored.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/sys/result.hpp"

namespace lanekeep::envscrub {

struct RedactionRules {
  Strings values;    // Known secrets; their base64, URL and JSON encodings are masked too.
  Strings patterns;  // RE2.
};

class Redactor {
 public:
  // Cheap until there is something to redact. Fails on a pattern that RE2 refuses.
  static Result<Redactor> make(const RedactionRules& rules);
  Redactor(Redactor&&) noexcept;
  Redactor& operator=(Redactor&&) noexcept;
  ~Redactor();

  // Adds to `out` all that cannot be the start of a secret, and holds back the rest.
  void feed(std::string_view bytes, std::string& out);
  // Ends the stream; the redactor is then ready for another.
  void finish(std::string& out);
  // A whole text at once, between streams.
  std::string redact(std::string_view text);

 private:
  struct State;
  explicit Redactor(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace lanekeep::envscrub
