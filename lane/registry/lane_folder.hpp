// The names in a lane's folder, which lies in lanekeep's state and out of every lane's sight. Nothing else
// spells them. They are a stored format, so none of them changes.
#pragma once

#include "common/sys/folder.hpp"

namespace lanekeep::registry {

// What a --copy lane has on this machine.
struct CopyFolder {
  std::string root;

  // This part outlasts the lane, as the repository's spare copy.
  [[nodiscard]] std::string files() const { return root + "/files"; }
  [[nodiscard]] std::string tree() const { return files() + "/tree"; }
  [[nodiscard]] std::string source() const { return files() + "/source"; }  // The snapshot that was copied.
  [[nodiscard]] std::string inventory() const { return files() + "/inventory"; }  // The same, of the copy.

  [[nodiscard]] std::string git_folders() const { return root + "/git"; }
  [[nodiscard]] std::string layers() const { return root + "/layers"; }
  [[nodiscard]] std::string parked() const {
    return root + "/parked";
  }  // Lists what is left out between runs.
  [[nodiscard]] std::string litter() const { return root + "/litter"; }  // Lists what a spare need not keep.
  [[nodiscard]] std::string opened() const { return root + "/opened"; }  // The operator was given its path.
  [[nodiscard]] std::string renewed() const {
    return root + "/renewed";
  }  // Its inventory covers lane's files.
};

// Undo keeps earlier versions of some of these files, in folders that it lays out the same way.
class LaneFolder {
 public:
  LaneFolder() = default;
  explicit LaneFolder(const std::string& root) : LaneFolder(root, root) {}
  // With --run-dir, the record lies elsewhere.
  LaneFolder(std::string root, std::string record) : root_(std::move(root)), record_(std::move(record)) {}

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string lease() const { return root_ + "/lease"; }
  // These two are there only while the lane's command runs.
  [[nodiscard]] std::string control_socket() const { return root_ + "/control"; }
  [[nodiscard]] std::string control_key() const { return root_ + "/control.key"; }
  [[nodiscard]] std::string task() const { return root_ + "/task"; }
  [[nodiscard]] std::string baseline() const { return root_ + "/baseline"; }
  [[nodiscard]] std::string home() const { return root_ + "/home"; }
  [[nodiscard]] std::string tree() const { return root_ + "/tree"; }      // Of a --worktree lane.
  [[nodiscard]] std::string result() const { return root_ + "/result"; }  // What a lane changed in its copy.
  [[nodiscard]] std::string result_lock() const { return root_ + "/result.lock"; }
  [[nodiscard]] std::string landed() const { return root_ + "/landed"; }    // What has been applied of that.
  [[nodiscard]] std::string commits() const { return root_ + "/commits"; }  // Those made with private git.
  [[nodiscard]] std::string turns() const { return root_ + "/turns"; }      // Their checkpoints.
  [[nodiscard]] CopyFolder copy() const { return {root_ + "/copy"}; }
  // A new baseline and result that are whole, and have yet to take the old ones' place.
  [[nodiscard]] std::string refreshed() const { return root_ + "/refreshed"; }
  // There from a refresh until the next verdict.
  [[nodiscard]] std::string unjudged() const { return root_ + "/unjudged"; }
  [[nodiscard]] std::string end_state() const { return root_ + "/left"; }
  [[nodiscard]] std::string undone() const { return root_ + "/undone"; }
  [[nodiscard]] std::string by_products() const { return root_ + "/by-products"; }
  [[nodiscard]] std::string next_by_product() const;  // A new name in there.
  [[nodiscard]] std::string gate_log() const { return root_ + "/gate.log"; }
  [[nodiscard]] std::string audit_intents() const { return root_ + "/audit.intents"; }
  // What somebody added to the audit log, and the operator has set aside.
  [[nodiscard]] std::string audit_addition(std::string_view digest) const {
    return concat(root_, "/audit.added.", digest.substr(0, 12));
  }
  // What a new baseline replaces, each with the name under which it waits until the new run has started.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> of_the_baseline() const {
    return {
        {baseline(), earlier_baseline()}, {result(), result() + ".before"}, {landed(), landed() + ".before"}};
  }
  [[nodiscard]] std::string earlier_baseline() const { return baseline() + ".before"; }
  // For the patch from before an undo: a name that no earlier one has used.
  [[nodiscard]] std::string next_kept_patch() const;

  [[nodiscard]] const std::string& record() const { return record_; }
  [[nodiscard]] std::string manifest() const { return record_ + "/manifest.json"; }
  [[nodiscard]] std::string patch() const { return record_ + "/changes.patch"; }
  [[nodiscard]] std::string audit() const { return record_ + "/audit.jsonl"; }
  [[nodiscard]] std::string output() const { return record_ + "/output.log"; }
  [[nodiscard]] Strings record_files() const { return {manifest(), patch(), audit(), output()}; }

  // It lies here so that what a kill leaves behind goes with the lane.
  [[nodiscard]] Result<TempFolder> scratch(std::string_view purpose) const {
    return TempFolder::make(concat(root_, '/', purpose, '-'));
  }
  // What a killed process may have left: scratch folders, the control socket, and drafts of the record.
  [[nodiscard]] Strings temporaries() const;

 private:
  std::string root_;
  std::string record_;
};

}  // namespace lanekeep::registry
