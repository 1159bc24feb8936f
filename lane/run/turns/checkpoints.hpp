// A lane's files as they were at the end of each turn.
//
//   turns/N          the Nth checkpoint: what changed since the one before
//   turns/content/   each version of a file, once, by its SHA-256
//
// lane/run/turns/ follows a lane's conversation with its model, and stores none of it. It trusts the broker's
// word on when a turn begins, and takes the files for the lane's.
#pragma once

#include <map>
#include <optional>

#include "evidence/patch/patch.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {

struct FileVersion {
  std::uint32_t mode = 0;  // As git has it; 0 where there is no file.
  std::string id = "-";

  bool operator==(const FileVersion&) const = default;
};
using FileVersions = std::map<std::string, FileVersion>;

struct TurnChange {
  std::string path;
  FileVersion before, after;

  [[nodiscard]] std::string_view kind() const {
    return before.mode == 0 ? "added" : after.mode == 0 ? "deleted" : "modified";
  }
};

struct Checkpoint {
  std::optional<std::uint64_t> turn;  // None for what a rewind changed.
  std::string baseline;               // When that was taken.
  std::vector<TurnChange> changes;
};

class Checkpoints {
 public:
  static Result<Checkpoints> load(const registry::Lane& lane);

  [[nodiscard]] const std::vector<Checkpoint>& all() const { return all_; }
  // Each path that a checkpoint on the present baseline has, as it was after the first `count` checkpoints.
  [[nodiscard]] FileVersions after(std::size_t count) const;
  [[nodiscard]] bool is_on_present_baseline(const Checkpoint& one) const { return one.baseline == baseline_; }

  // How the files differ from the last checkpoint. Their content is kept.
  Result<std::vector<TurnChange>> look(const workspace::Changes& so_far);
  Result<> add(std::optional<std::uint64_t> turn, std::vector<TurnChange> changes);

  // Fails for a file that was too large to keep.
  [[nodiscard]] Result<std::string> content_of(const std::string& path, const FileVersion& version) const;
  [[nodiscard]] Result<> write_patch(std::uint64_t turn, const evidence::Sink& sink) const;

 private:
  explicit Checkpoints(registry::LaneFolder folder) : folder_(std::move(folder)) {}
  Result<FileVersion> version_now(const transfer::Tree& tree, const std::string& path);
  Result<FileVersion> version_in(const evidence::Baseline& baseline, const std::string& path);
  Result<std::string> keep(std::string_view content);
  void follow(const Checkpoint& one);

  registry::LaneFolder folder_;
  std::string baseline_;
  std::vector<Checkpoint> all_;
  FileVersions originals_, latest_;
  std::map<std::string, std::pair<evidence::Status, FileVersion>> seen_;
  std::uint64_t bytes_ = 0;
};

}  // namespace lanekeep::run
