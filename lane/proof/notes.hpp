// Where proofs are kept: as git notes on their commits, under a ref of their own.
#pragma once

#include <map>

#include "common/git/host_git.hpp"
#include "common/git/repository.hpp"

namespace lanekeep::proof {

inline constexpr const char* kNotesRef = "refs/notes/lanekeep";

// A repository whose objects may be anyone's. Git is held to limits of time, memory and output.
class Clone {
 public:
  // The one that `folder` is in, or is, if it is bare.
  static Result<Clone> around(const std::string& folder);
  // `writable` is what lanes can write: no program comes from there.
  static Result<Clone> of(const git::Repository& repository, const Strings& writable);

  [[nodiscard]] Result<std::string> output(const Strings& arguments, std::string_view input = {}) const;
  // The content of each object. One of more than `longest` bytes is not read, and gives an error: EFBIG.
  [[nodiscard]] Result<std::vector<Result<std::string>>> read(const Strings& ids, std::size_t longest) const;

 private:
  explicit Clone(git::HostGit git) : git_(std::move(git)) {}
  git::HostGit git_;
};

struct Note {
  std::string path;  // In the tree of notes.
  std::string blob;
};

struct Notes {
  std::string tip;  // Empty if there is no such ref.
  std::map<std::string, Note> by_commit;
};

Result<Notes> list_notes(const Clone& clone);

}  // namespace lanekeep::proof
