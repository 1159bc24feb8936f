#include "lane/run/turns/checkpoints.hpp"

#include <fcntl.h>

#include <set>
#include <span>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/quote.hpp"
#include "evidence/tree/stored.hpp"

namespace lanekeep::run {
namespace {

// Then the turn or "-", the baseline, and records of "MODE ID MODE ID PATH", each ended by a NUL.
constexpr std::string_view kCheckpointVersion = "lanekeep checkpoint 1";
constexpr std::uint64_t kLargestCheckpointed = std::uint64_t{64} << 20;
constexpr std::uint64_t kMostBytesCheckpointed = std::uint64_t{2} << 30;

Result<Checkpoint> parse_checkpoint(const std::string& path) {
  const auto records = split(TRY(read_file(path, std::size_t{1} << 30)), '\0');
  if (records.size() < 3 || records[0] != kCheckpointVersion)
    return fail(path, " is damaged, or was written by a newer lanekeep; use that version");
  Checkpoint one{parse_number(records[1]), records[2]};
  for (std::string_view record : std::span(records).subspan(3)) {
    auto& change = one.changes.emplace_back();
    for (auto* side : {&change.before, &change.after}) {
      side->mode = static_cast<std::uint32_t>(parse_number(evidence::take_until(record, ' ')).value_or(0));
      side->id = evidence::take_until(record, ' ');
    }
    change.path = record;
  }
  return one;
}

// It tells one version from the next, and has no content.
std::string id_of_unkept(const evidence::Stamp& stamp) {
  return concat("unkept-", stamp.size, '-', stamp.ctime);
}

}  // namespace

Result<Checkpoints> Checkpoints::load(const registry::Lane& lane) {
  Checkpoints loaded(lane.files());
  loaded.baseline_ =
      concat(TRY(evidence::Baseline::load_around(lane.files().baseline(), {})).snapshot().taken);
  for (std::string path; path_exists(path = concat(lane.files().turns(), '/', loaded.all_.size()));)
    loaded.follow(loaded.all_.emplace_back(TRY(parse_checkpoint(path))));
  return loaded;
}

void Checkpoints::follow(const Checkpoint& one) {
  if (!is_on_present_baseline(one)) return;
  for (const auto& change : one.changes) {
    originals_.try_emplace(change.path, change.before);
    latest_[change.path] = change.after;
  }
}

FileVersions Checkpoints::after(std::size_t count) const {
  auto versions = originals_;
  for (const auto& one : std::span(all_).first(count)) {
    if (!is_on_present_baseline(one)) continue;
    for (const auto& change : one.changes) versions[change.path] = change.after;
  }
  return versions;
}

Result<std::string> Checkpoints::keep(std::string_view content) {
  auto id = sha256_of(content);
  const auto folder = folder_.turns() + "/content", path = concat(folder, '/', id);
  if (path_exists(path) || (bytes_ += content.size()) > kMostBytesCheckpointed) return id;
  TRY(make_folders(folder));
  TRY(write_file(folder + "/draft", content));
  if (::rename((folder + "/draft").c_str(), path.c_str()) != 0) return fail_errno("cannot write ", path);
  return id;
}

// The lane is still at work, so a file may go or change at any moment.
Result<FileVersion> Checkpoints::version_now(const transfer::Tree& tree, const std::string& path) {
  const auto found = tree.examine(path).value_or(std::nullopt);
  if (!found || (!S_ISREG(found->st_mode) && !S_ISLNK(found->st_mode))) return FileVersion{};
  const auto status = evidence::Status::from(*found);
  if (const auto known = seen_.find(path); known != seen_.end() && known->second.first == status)
    return known->second.second;

  const bool is_link = S_ISLNK(found->st_mode);
  const std::uint32_t mode = is_link ? S_IFLNK : S_IFREG | ((found->st_mode & S_IXUSR) != 0 ? 0755 : 0644);
  if (status.stamp.size > kLargestCheckpointed) return FileVersion{mode, id_of_unkept(status.stamp)};
  const auto content =
      is_link ? tree.link_target(path) : tree.open_to_read(path).and_then([](const UniqueFd& file) {
        return read_all(file.get(), kLargestCheckpointed);
      });
  FileVersion version{mode, content ? TRY(keep(*content)) : id_of_unkept(status.stamp)};
  // A write within the same tick of the clock would not show in the status.
  if (found->st_ctime + 2 < std::time(nullptr)) seen_[path] = {status, version};
  return version;
}

Result<FileVersion> Checkpoints::version_in(const evidence::Baseline& baseline, const std::string& path) {
  const auto original = TRY(baseline.original(path));
  if (!original || original->mode == evidence::kSpecialMode) return FileVersion{};
  if (!original->has_content || original->stamp.size > kLargestCheckpointed)
    return FileVersion{original->mode, id_of_unkept(original->stamp)};
  const auto draft = folder_.turns() + "/original";
  TRY(baseline.write_content(path, TRY(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC)).get()));
  const auto content = TRY(read_file(draft, kLargestCheckpointed));
  TRY(remove_tree(draft));
  return FileVersion{original->mode, TRY(keep(content))};
}

Result<std::vector<TurnChange>> Checkpoints::look(const workspace::Changes& so_far) {
  TRY(make_folders(folder_.turns()));
  std::set<std::string> differing;
  for (const auto& change : so_far.findings.changes) {
    differing.insert(change.path);
    if (!change.old_path.empty()) differing.insert(change.old_path);
  }
  auto before = latest_;
  Strings new_paths;
  std::ranges::copy_if(differing, std::back_inserter(new_paths),
                       [&](const std::string& path) { return !before.contains(path); });
  if (!new_paths.empty()) {
    const auto baseline = TRY(evidence::Baseline::load_around(folder_.baseline(), {}, new_paths));
    for (const auto& path : new_paths) before[path] = TRY(version_in(baseline, path));
  }
  const auto tree = TRY(transfer::Tree::open(so_far.root));
  std::vector<TurnChange> changes;
  for (const auto& [path, version] : before) {
    auto now = differing.contains(path) ? TRY(version_now(tree, path)) : originals_.at(path);
    if (now != version) changes.push_back({path, version, std::move(now)});
  }
  return changes;
}

Result<> Checkpoints::add(std::optional<std::uint64_t> turn, std::vector<TurnChange> changes) {
  auto text = concat(kCheckpointVersion, '\0', turn ? concat(*turn) : "-", '\0', baseline_, '\0');
  for (const auto& [path, before, after] : changes)
    text += concat(before.mode, ' ', before.id, ' ', after.mode, ' ', after.id, ' ', path, '\0');
  // As with a baseline, the disk is not waited for.
  const auto draft = folder_.turns() + "/draft", path = concat(folder_.turns(), '/', all_.size());
  TRY(write_file(draft, text));
  if (::rename(draft.c_str(), path.c_str()) != 0) return fail_errno("cannot write ", path);
  follow(all_.emplace_back(Checkpoint{turn, baseline_, std::move(changes)}));
  return {};
}

Result<std::string> Checkpoints::content_of(const std::string& path, const FileVersion& version) const {
  if (version.mode == 0) return "";
  auto content = read_file(concat(folder_.turns(), "/content/", version.id), kLargestCheckpointed);
  if (!content || sha256_of(*content) != version.id)
    return fail("that version of ", path, " was not kept: it was too large, or could not be read");
  return content;
}

Result<> Checkpoints::write_patch(std::uint64_t turn, const evidence::Sink& sink) const {
  const auto found = std::ranges::find(all_, std::optional(turn), &Checkpoint::turn);
  if (found == all_.end()) return fail("there is no checkpoint of turn ", turn, "; see `lane timeline`");
  for (const auto& change : found->changes) {
    const auto before = content_of(change.path, change.before), after = content_of(change.path, change.after);
    if (!before || !after) {
      TRY(sink(concat("# ", printable((before ? after : before).error().message), '\n')));
      continue;
    }
    const auto side = [&](std::uint32_t mode, const std::string& content) {
      return evidence::PatchSide{change.path, mode, content.size(),
                                 [&content](const evidence::Sink& to) { return to(content); }};
    };
    TRY(TRY(evidence::FilePatch::make(side(change.before.mode, *before), side(change.after.mode, *after),
                                      evidence::HashKind::kSha1))
            .write(sink));
  }
  return {};
}

}  // namespace lanekeep::run
