// Gathers changes in any order, from any thread, and turns them into findings.
#pragma once

#include <mutex>

#include "evidence/findings.hpp"
#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {

class ChangeList {
 public:
  // `now` and `then` are null where there is, or was, no file. `then` points into the snapshot.
  void add(const Scope& scope, std::string path, const Entry* then, const Status* now, bool ignored,
           ChangeKind kind);
  void add_side_effect(SideEffect effect);
  void add_by_product(std::string folder);
  void add_unexamined(std::string folder);
  void add_reason(std::string reason);
  void add_nested_repository(const std::string& folder);

  // Pairs deleted and added files that have the same bytes as renames. New files are read under `root`.
  void move_into(Findings& findings, const std::string& root);

 private:
  void pair_renames(const std::string& root);

  std::mutex mutex_;
  Findings found_;
  std::vector<std::pair<std::size_t, Entry>> deleted_;        // Positions among the changes.
  std::vector<std::pair<std::size_t, std::uint64_t>> added_;  // With their sizes.
};

// For a file that was there and still is.
ChangeKind kind_of_change(FileType then, FileType now, bool same_bytes);

}  // namespace lanekeep::evidence
