// The rules of gitignore(5), as values that share what they have in common.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/git/pattern.hpp"

namespace lanekeep::git {

struct IgnoreFile {
  std::string folder;  // Relative to the work tree's root, which is "".
  std::string text;
};

class IgnoreRules {
 public:
  explicit IgnoreRules(LetterCase letter_case = LetterCase::kMatters) : letter_case_(letter_case) {}

  // These rules, and those of one more file that take precedence over them. Git's order is
  // core.excludesFile, info/exclude, then each .gitignore from the root down.
  [[nodiscard]] IgnoreRules with(std::string_view folder, std::string_view text) const;

  // Whether the rules ignore `path` itself. For a walk that has already judged the folders above it.
  [[nodiscard]] bool match(std::string_view path, bool is_folder) const;
  // Whether they ignore `path` or any folder above it.
  [[nodiscard]] bool cover(std::string_view path, bool is_folder) const;

  // Whether the last file is `folder`'s own and ignores all of it, as a Python environment's does.
  [[nodiscard]] bool ignore_all_in(std::string_view folder) const;

 private:
  struct File;
  std::shared_ptr<const File> last_;
  LetterCase letter_case_;
};

}  // namespace lanekeep::git
