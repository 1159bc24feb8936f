// Making, listing and removing folders.
#pragma once

#include <sys/types.h>

#include <string>

#include "common/sys/result.hpp"

namespace lanekeep {

// Makes the folder and any missing ones above it.
Result<> make_folders(const std::string& path, mode_t mode = 0700);

// The names in a folder, sorted, without "." and "..".
Result<Strings> list_folder(const std::string& path);
Result<Strings> list_folder(int folder, const std::string& name_in_errors);  // One just opened.

// Removes a file or a tree of any depth, read-only folders included. It follows no symlink, so it is
// safe on what a lane left behind. A path that is already gone is no failure.
Result<> remove_tree(const std::string& path);

// A new folder that is removed with its owner.
class TempFolder {
 public:
  // `prefix` is a path; six random characters are added to it.
  static Result<TempFolder> make(const std::string& prefix);
  TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TempFolder& operator=(TempFolder&&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  explicit TempFolder(std::string path) : path_(std::move(path)) {}
  std::string path_;
};

}  // namespace lanekeep
