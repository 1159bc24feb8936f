// The one way to start git on the host, where it must run nothing that a lane wrote or pointed it to.
//
// Git runs the programs that its settings and attributes name, and even the operator's own usually run code
// from the work tree. So three things stand between a call and such a program:
//   1. Only the subcommands in a short table can be started.
//   2. Every hook and filter that the settings name is switched off, as are the monitor and all transports.
//   3. On Linux, git itself is unable to start a process, whatever a later release may add.
// A call lifts this for one filter, or for the signer, only by naming it.
#pragma once

#include <set>

#include "common/git/config.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::git {

// Whether `path` lies in one of `folders`, or leads there.
bool leads_into(const std::string& path, const Strings& folders);

enum class Scripts { kAccepted, kPassedOver };

// As `find_real_git`, then the system's own, but none in or by way of the folders that a lane can write.
Result<std::string> find_git_outside(const Strings& writable, const Environment& environment,
                                     Scripts scripts = Scripts::kAccepted);

// "lfs" for the section "filter" and the key "filter.lfs.clean".
std::set<std::string> subsections(const Settings& settings, std::string_view section);

// The one program that a call may start. Whoever asks must first have checked that no lane could write it.
struct Trusted {
  std::string filter;  // The driver's name. It must then succeed.
  bool signer = false;
};

struct HostCall {
  Strings arguments;      // The subcommand comes first.
  Strings settings;       // KEY=VALUE
  std::string work_tree;  // Git starts there. Default: none, and git starts in the root folder.
  Environment variables;  // Such as GIT_INDEX_FILE.
  Trusted trusted;
};

class HostGit {
 public:
  enum class Obeys {
    kRepository,  // Its settings alone, and none of the operator's variables. Messages are in English.
    kOperator,    // All that the operator's own git would, so that identity and line ends are theirs.
  };

  // `git_folder` need not exist yet. `writable` is what lanes can write: no program comes from there.
  static Result<HostGit> open(std::string git_folder, const Strings& writable, Obeys obeys);

  // For `spawn` or `capture`.
  [[nodiscard]] Result<Program> program(const HostCall& call) const;
  // What git printed. Fails unless it exits 0.
  [[nodiscard]] Result<std::string> output(const HostCall& call, std::string_view input = {}) const;

  // As git itself lists them, on first use.
  struct Listing {
    Settings settings;
    std::set<std::string> files;  // Where they come from.
  };
  [[nodiscard]] Result<const Listing*> listing() const;

  // The folders in which a trusted program is looked for.
  [[nodiscard]] std::string search_path() const { return variable(environment_, "PATH"); }

 private:
  HostGit() = default;

  std::string path_;
  std::string git_folder_;
  Environment environment_;
  bool is_wrapper_ = false;  // It has to start the real one.
  mutable std::optional<Listing> listing_;
};

}  // namespace lanekeep::git
