// Finds a snapshot's files by path, and gets their bytes back.
#pragma once

#include "evidence/git/objects.hpp"
#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {

class Originals {
 public:
  // `folder` is the baseline's.
  Originals(const Snapshot& snapshot, std::string folder) : snapshot_(snapshot), folder_(std::move(folder)) {}

  struct Found {
    const Entry* entry = nullptr;  // Null where there was nothing.
    const Scope* scope = nullptr;
  };
  Result<Found> find(std::string_view path);

  // Where its kept copy is; empty if it has none.
  [[nodiscard]] std::string copy_of(const Entry& entry) const;

  // From the kept copy, the work tree if the file is untouched, or git. On failure `sink` may have had part.
  Result<> read(const std::string& path, const Sink& sink);

 private:
  Result<> read_from_git(const Checkout& checkout, const Entry& entry, const Sink& sink);

  const Snapshot& snapshot_;
  std::string folder_;
  std::map<const Folder*, std::vector<Entry>> unpacked_;
  Blobs blobs_;
};

}  // namespace lanekeep::evidence
