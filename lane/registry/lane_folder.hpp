// The names in a lane's folder, which lies in lanekeep's state and out of every lane's sight. Nothing else
// spells them. They are a stored format, so none of them changes.
#pragma once

#include "common/sys/folder.hpp"

namespace lanekeep::registry {

// Undo keeps earlier versions of some of these files, in folders that it lays out the same way.
class LaneFolder {
 public:
  LaneFolder() = default;
  explicit LaneFolder(const std::string& root) : LaneFolder(root, root) {}
  // With --run-dir, the record lies elsewhere.
  LaneFolder(std::string root, std::string record) : root_(std::move(root)), record_(std::move(record)) {}

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string lease() const { return root_ + "/lease"; }
  [[nodiscard]] std::string task() const { return root_ + "/task"; }
  [[nodiscard]] std::string baseline() const { return root_ + "/baseline"; }
  [[nodiscard]] std::string home() const { return root_ + "/home"; }
  [[nodiscard]] std::string tree() const { return root_ + "/tree"; }      // Of a --worktree lane.
  [[nodiscard]] std::string result() const { return root_ + "/result"; }  // What came back from a VM.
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
    return {{baseline(), baseline() + ".before"}, {result(), result() + ".before"}};
  }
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
  // What a killed process may have left: scratch folders, and drafts of the record.
  [[nodiscard]] Strings temporaries() const;

 private:
  std::string root_;
  std::string record_;
};

}  // namespace lanekeep::registry
