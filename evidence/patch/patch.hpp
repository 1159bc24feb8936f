// Writes changes in the form that `git apply` reads.
//
// evidence/patch/ turns judged changes into a patch. It trusts the baseline for what was there before; names
// and contents are a lane's, and are only ever data.
#pragma once

#include "evidence/findings.hpp"
#include "evidence/git/hash.hpp"
#include "evidence/tree/files.hpp"

namespace lanekeep::evidence {

// A file before or after a change.
struct PatchSide {
  std::string path;
  std::uint32_t mode = 0;  // 0 where there is no file.
  std::uint64_t size = 0;
  std::function<Result<>(const Sink&)> read;  // May be called more than once.
};

// One file's part of a patch, ready to be written. Making it reads both sides, and writes nothing.
class FilePatch {
 public:
  // With two paths it is a rename, and the bytes are the same.
  static Result<FilePatch> make(PatchSide before, PatchSide after, HashKind hash);
  [[nodiscard]] Result<> write(const Sink& sink) const;

 private:
  // A deletion, then an addition.
  static Result<FilePatch> replacement(PatchSide before, PatchSide after, HashKind hash);

  std::string text_;
  std::string hunks_;
  Strings texts_;                    // Before and after, where one hunk between them follows the text.
  std::vector<PatchSide> literals_;  // For a binary patch, these follow the text.
  std::unique_ptr<FilePatch> then_;
};

// Hands on what is read from `patch`, without the parts for `changes`, in constant memory.
Result<> copy_patch_without(int patch, const std::vector<Change>& changes, const Sink& sink);

// The difference between two texts as a single hunk, from the first line that differs to the last.
Result<> write_one_hunk(std::string_view before, std::string_view after, const Sink& sink);
std::size_t count_lines(std::string_view text);

// "literal SIZE", then the bytes, deflated and in git's base85.
Result<> write_literal(const PatchSide& side, const Sink& sink);

}  // namespace lanekeep::evidence
