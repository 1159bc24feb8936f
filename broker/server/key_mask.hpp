// Hides one key in what its upstream sends back. Unlike the redactor, it leaves every other byte alone and
// keeps the length: a model's answer may rightly hold text that looks like a key.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep::broker {

class KeyMask {
 public:
  // `spellings` are from envscrub::spellings_of. With none, all passes.
  explicit KeyMask(const Strings& spellings) : spellings_(spellings) {}

  // Masks `bytes` in place. An ending that could be the key's start is moved to the next call.
  void apply(std::string& bytes);
  // What was still held back.
  std::string finish();
  [[nodiscard]] std::string masked(std::string_view text) const;

 private:
  void mask(std::string_view plain, std::string& shown) const;

  const Strings& spellings_;
  // The same bytes twice, so that a key which overlaps one already masked is still found.
  std::string held_plain_;
  std::string held_shown_;
};

}  // namespace lanekeep::broker
