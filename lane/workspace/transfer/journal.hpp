// A change to a work tree as a list of renames, written down first so that it can be taken back.
//
// New content is made in a staging folder at the work tree's root, and old content is moved there. The
// journal folder holds `plan` throughout, and a marker that says how far things have come:
//   none      staging: the work tree is untouched
//   moving    some renames are made: to settle is to take them back
//   done      all are made: to settle is to tidy up
// Once `moving` is written, no step needs room on the disk for any content. Each marker reaches the disk
// after the steps before it, and before those that follow.
#pragma once

#include <set>

#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {

// A folder outside the work tree that gets a new name if and only if the change is made. Both may be empty.
struct Receipt {
  std::string from;
  std::string to;
};

struct Moves {
  std::string worktree;
  std::string stage;                     // The staging folder's name.
  Strings out;                           // Paths to move to the staging folder, in this order.
  Strings in;                            // Paths to fill from it afterwards.
  std::vector<PathAccess> locked;        // Read-only folders to open meanwhile, as they were.
  std::set<std::string> unwanted;        // Folders to remove once all is done, if they are empty.
  std::vector<PathAccess> final_access;  // To set then; by path.
  Receipt receipt;

  // All those above what moves out.
  [[nodiscard]] std::set<std::string> folders_left() const;
  // Those in which a name comes or goes. The root is "".
  [[nodiscard]] std::set<std::string> folders_written() const;

  // Relative to the work tree.
  [[nodiscard]] std::string parked(std::size_t index) const { return concat(stage, "/old-", index); }
  [[nodiscard]] std::string staged(std::size_t index) const { return concat(stage, "/new-", index); }
};

class Journal {
 public:
  // Makes the folder if need be, and waits until no other process is using it.
  static Result<Journal> lock(const std::string& folder);

  // Records `moves` and makes their staging folder, for the caller to fill.
  [[nodiscard]] Result<> begin(const Moves& moves, const Tree& tree) const;
  // Makes the renames.
  [[nodiscard]] Result<> commit(const Moves& moves, const Tree& tree) const;
  // Takes back what was not committed, and tidies up. False if nothing was begun.
  [[nodiscard]] Result<bool> settle() const;

 private:
  Journal(std::string folder, UniqueFd lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}
  [[nodiscard]] std::string file(std::string_view name) const { return concat(folder_, '/', name); }
  // Each returns once it is on the disk.
  [[nodiscard]] Result<> flush_markers() const;
  [[nodiscard]] Result<> rename_marker(const std::string& from, const std::string& to) const;
  [[nodiscard]] Result<> put(const std::string& name, std::string_view text) const;
  [[nodiscard]] Result<> settle_tree(const Moves& moves, const Tree& tree) const;

  std::string folder_;
  UniqueFd lock_;
};

}  // namespace lanekeep::transfer
