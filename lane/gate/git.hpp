// The gates' git: the host's, with the operator's settings, an index and an object store of its own, and no
// sight of the work tree. It is the only one that runs a filter or a signer, once it has checked their
// commands.
#pragma once

#include <functional>

#include "common/git/host_git.hpp"
#include "common/git/repository.hpp"

namespace lanekeep::gate {

// What lanes could write.
struct Reach {
  Strings folders;
  // Whether a file in there is as it was before the lane. By default, taken to be so.
  std::function<bool(const std::string& path)> is_untouched;

  [[nodiscard]] bool covers(const std::string& path) const;
};

struct Call {
  std::string input;
  std::string index;   // Default: none.
  std::string tree;    // Stands in for the work tree. Default: an empty folder.
  std::string filter;  // The one driver that may run, and must succeed.
  std::string into;    // A file that takes the output.
  bool quarantined = true;
  bool signs = false;  // The signing program may run.
};

class Git {
 public:
  // New objects stay in a folder under `scratch` until `keep`, so that a refused secret is not left behind.
  static Result<Git> open(const git::Repository& repository, Reach reach, const std::string& scratch);

  [[nodiscard]] Result<std::string> output(const Strings& arguments, const Call& call = {}) const;
  // The output, without its final newline.
  [[nodiscard]] Result<std::string> line(const Strings& arguments, const Call& call = {}) const;
  // The NUL-separated items of the output.
  [[nodiscard]] Result<Strings> items(const Strings& arguments, const Call& call = {}) const;
  // Empty where `revision` names no commit.
  [[nodiscard]] std::string commit_at(const std::string& revision) const;

  // Moves what `commit` has beyond `parent` into the repository.
  [[nodiscard]] Result<> keep(const std::string& commit, const std::string& parent) const;
  // Makes `folder` a repository of its own, with one commit of all that is in it.
  [[nodiscard]] Result<> start_repository(const std::string& folder) const;

  [[nodiscard]] bool is_on(const std::string& key, bool otherwise) const;
  [[nodiscard]] bool has_filter(const std::string& driver) const;

  [[nodiscard]] const git::Repository& repository() const { return repository_; }
  [[nodiscard]] const Reach& reach() const { return reach_; }
  // A new, empty folder under `scratch`.
  [[nodiscard]] Result<std::string> new_folder() const;

 private:
  Git(git::Repository repository, Reach reach, std::string scratch, git::HostGit host)
      : repository_(std::move(repository)),
        reach_(std::move(reach)),
        scratch_(std::move(scratch)),
        host_(std::move(host)) {}

  Result<> read_settings();
  // Fails if the command that this setting holds could lead to something that a lane wrote.
  [[nodiscard]] Result<> check_program(const std::string& key) const;
  [[nodiscard]] Result<Program> program_for(const Strings& arguments, const Call& call) const;

  git::Repository repository_;
  Reach reach_;
  std::string scratch_;
  git::HostGit host_;
  git::Settings settings_;
};

}  // namespace lanekeep::gate
