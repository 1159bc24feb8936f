// The gates' git: the host's, with the operator's settings, an index and an object store of its own, and no
// sight of the work tree. It is the only one that runs a filter or a signer, once it has checked their
// commands.
#pragma once

#include <functional>

#include "common/git/host_git.hpp"
#include "common/git/repository.hpp"

namespace lanekeep::gate {

// From this many objects on, they are stored as a pack, as `git fetch` would store them.
inline constexpr std::size_t kFewestInAPack = 100;

// What lanes could write.
struct Reach {
  Strings folders;
  // Whether a file in there is as it was before the lane. By default, taken to be so.
  std::function<Result<bool>(const std::string& path)> is_untouched;

  [[nodiscard]] bool covers(const std::string& path) const;
};

struct Call {
  std::string input;
  std::string index;   // Default: none.
  std::string tree;    // Stands in for the work tree. Default: an empty folder.
  std::string filter;  // The one driver that may run, and must succeed.
  std::string into;    // A file that takes the output.
  std::string from;    // With `into`, a file that gives the input.
  Strings settings;    // KEY=VALUE
  bool quarantined = true;
  bool signs = false;                // The signing program may run.
  bool reads_lanes_objects = false;  // They may be built to take all memory or time, so both are limited.
  std::size_t limit = std::size_t{64} << 20;  // With that, on the output: EFBIG.
  std::string author_date;                    // Default: now.
};

class Git {
 public:
  // New objects stay in a folder under `scratch` until `keep`, so that a refused secret is not left behind.
  static Result<Git> open(const git::Repository& repository, Reach reach, const std::string& scratch);

  // The error's code is ECANCELED if git was killed.
  [[nodiscard]] Result<std::string> output(const Strings& arguments, const Call& call = {}) const;
  // The output, without its final newline.
  [[nodiscard]] Result<std::string> line(const Strings& arguments, const Call& call = {}) const;
  // The NUL-separated items of the output.
  [[nodiscard]] Result<Strings> items(const Strings& arguments, const Call& call = {}) const;
  // As `line`, for a question to which git says no by exiting 1. Any other failure is an error.
  [[nodiscard]] Result<std::optional<std::string>> answer(const Strings& arguments,
                                                          const Call& call = {}) const;

  // Empty where `revision` names no commit.
  [[nodiscard]] Result<std::string> commit_at(const std::string& revision) const;
  // In full; "HEAD" when that is detached.
  [[nodiscard]] Result<std::string> checked_out_ref() const;
  // Whether `commit` is `revision` or one of its ancestors.
  [[nodiscard]] Result<bool> holds(const std::string& revision, const std::string& commit) const;

  // Until `keep`, objects are also looked for in this folder.
  [[nodiscard]] Result<> borrow_from(const std::string& objects);
  // Checks a lane's pack as a fetch would, and adds it to the new objects.
  [[nodiscard]] Result<> take_in(const std::string& pack) const;
  // Moves one of the gate's own making there.
  [[nodiscard]] Result<> add_pack(const std::string& pack) const;

  // Moves what `commit` has beyond `parent` into the repository.
  [[nodiscard]] Result<> keep(const std::string& commit, const std::string& parent) const;
  // Makes `folder` a repository of its own, with a copy of the history and the tags. Its HEAD has all that is
  // in the folder, on top of `parent`.
  [[nodiscard]] Result<> start_repository(const std::string& folder, const std::string& parent,
                                          const Strings& ignored) const;

  [[nodiscard]] bool is_on(const std::string& key, bool otherwise) const;
  [[nodiscard]] const git::Settings& settings() const { return settings_; }
  [[nodiscard]] std::optional<std::string> setting(std::string_view key) const {
    return git::value_of(settings_, key);
  }
  // Absolute, as git would take it at the root of the work tree. Empty if it is not set.
  [[nodiscard]] Result<std::string> path_setting(const std::string& key) const;
  // Whether the driver has a command for `step`, "clean" or "smudge", or git would fail for want of one.
  [[nodiscard]] bool has_filter(const std::string& driver, std::string_view step) const;
  // Fails if the lane may have written that file. `role` starts the message, and the path follows.
  [[nodiscard]] Result<> check_untouched(const std::string& path, std::string_view role) const;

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
  std::string borrowed_;
  Strings overrides_;  // KEY=VALUE, for every call.
};

}  // namespace lanekeep::gate
