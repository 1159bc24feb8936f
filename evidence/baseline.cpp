#include "evidence/baseline.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "evidence/git/hash.hpp"
#include "evidence/patch/changes.hpp"
#include "evidence/tree/capture.hpp"
#include "evidence/tree/committed.hpp"
#include "evidence/tree/compare.hpp"
#include "evidence/tree/content.hpp"
#include "evidence/tree/originals.hpp"
#include "evidence/tree/stored.hpp"

namespace lanekeep::evidence {

struct Baseline::State {
  State(Snapshot taken, const std::string& folder)
      : snapshot(std::move(taken)), originals(snapshot, folder) {}

  // The rules for the names in `folder`.
  const git::IgnoreRules& rules_in(const Folder& folder) {
    std::vector<const Folder*> missing;
    const auto starts_scope = [&](const Folder* at) { return at->path == snapshot.scopes[at->scope].root; };
    for (const auto* at = &folder; at != nullptr && !rules.contains(at);) {
      missing.push_back(at);
      at = starts_scope(at) || at->path.empty() ? nullptr : snapshot.folder(folder_of(at->path));
    }
    for (; !missing.empty(); missing.pop_back()) {
      const auto* at = missing.back();
      const auto outer = starts_scope(at) ? snapshot.scopes[at->scope].first_rules()
                                          : rules[snapshot.folder(folder_of(at->path))];
      rules[at] = outer.with(at->path, at->ignore_text);
    }
    return rules[&folder];
  }

  Snapshot snapshot;
  Originals originals;
  std::map<const Folder*, git::IgnoreRules> rules;
};

Baseline::Baseline(std::unique_ptr<State> state) : state_(std::move(state)) {}
Baseline::Baseline(Baseline&&) noexcept = default;
Baseline& Baseline::operator=(Baseline&&) noexcept = default;
Baseline::~Baseline() = default;

Result<Baseline> Baseline::take(const git::Repository& repository, const std::string& folder,
                                IgnoredFiles ignored) {
  TRY(make_folders(folder));
  auto snapshot = TRY(capture_snapshot(
      repository, {.keep_in = folder + "/content", .keep_ignored = ignored == IgnoredFiles::kKept}));
  TRY(save_snapshot(snapshot, folder + "/snapshot"));
  return Baseline(std::make_unique<State>(std::move(snapshot), folder));
}

Result<Baseline> Baseline::look(const git::Repository& repository) {
  return Baseline(std::make_unique<State>(TRY(capture_snapshot(repository, {})), "/dev/null"));
}

Result<Baseline> Baseline::load(const std::string& folder) {
  auto snapshot = TRY(load_snapshot(folder + "/snapshot"));
  // Here, so that `paths` never takes a damaged folder for an empty one.
  for (const auto& stored : snapshot.folders) TRY(stored.entries());
  return Baseline(std::make_unique<State>(std::move(snapshot), folder));
}

Result<Baseline> Baseline::load_around(const std::string& folder, const Strings& trees,
                                       const Strings& paths) {
  return Baseline(
      std::make_unique<State>(TRY(load_snapshot_around(folder + "/snapshot", trees, paths)), folder));
}

std::string name_of_store(const std::string& root) { return to_hex(raw_sha256(root).substr(0, 8)); }

const Snapshot& Baseline::snapshot() const { return state_->snapshot; }

const git::Repository& Baseline::repository() const {
  return state_->snapshot.scopes.front().checkout.repository;
}
std::string Baseline::head() const { return state_->snapshot.scopes.front().git.head.id; }

Strings Baseline::paths() const {
  Strings paths;
  for (const auto& folder : state_->snapshot.folders) {
    for (const auto& entry : folder.entries().value_or(std::vector<Entry>())) {
      if (entry.is_folder() || entry.status.type == FileType::kSpecial || entry.has(Entry::kIgnored))
        continue;
      paths.push_back(path_join(folder.path, entry.name));
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

Strings Baseline::files_named(bool (*is_wanted)(std::string_view name)) const {
  Strings paths;
  for (const auto& folder : state_->snapshot.folders) {
    for (const auto& entry : folder.entries().value_or(std::vector<Entry>())) {
      if (!entry.is_folder() && is_wanted(entry.name)) paths.push_back(path_join(folder.path, entry.name));
    }
  }
  return paths;
}

Strings Baseline::ignored_folders() const {
  const auto& snapshot = state_->snapshot;
  Strings paths;
  for (const auto& folder : snapshot.folders) {
    if (folder.has(Folder::kIgnored) && !snapshot.folder(folder_of(folder.path))->has(Folder::kIgnored))
      paths.emplace_back(folder.path);
  }
  return paths;
}

bool Baseline::ignores(const std::string& path) const {
  const auto& snapshot = state_->snapshot;
  const auto* entry = state_->originals.find(path).value_or(Originals::Found{}).entry;
  if (entry != nullptr && !entry->is_folder()) return entry->has(Entry::kIgnored);
  auto known = folder_of(path);
  while (snapshot.folder(known) == nullptr) known = folder_of(known);
  const auto& folder = *snapshot.folder(known);
  if (snapshot.scopes[folder.scope].awaits(path)) return false;
  if (folder.has(Folder::kIgnored)) return true;
  const auto& rules = state_->rules_in(folder);
  for (auto slash = path.find('/', known.size() + 1); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    if (rules.match(std::string_view(path).substr(0, slash), true)) return true;
  }
  return rules.match(path, false);
}

std::vector<IgnoreScope> Baseline::ignore_scopes() const {
  std::vector<IgnoreScope> scopes;
  std::map<std::uint32_t, std::size_t> positions;
  for (const auto& folder : state_->snapshot.folders) {
    const auto [position, first] = positions.try_emplace(folder.scope, scopes.size());
    if (first) {
      const auto& scope = state_->snapshot.scopes[folder.scope];
      scopes.push_back({scope.root,
                        scope.checkout.ignore_case ? git::LetterCase::kIgnored : git::LetterCase::kMatters,
                        {{scope.root, scope.users_excludes}, {scope.root, scope.own_excludes}}});
    }
    if (!folder.ignore_text.empty()) {
      scopes[position->second].files.push_back({std::string(folder.path), std::string(folder.ignore_text)});
    }
  }
  return scopes;
}

Result<bool> Baseline::is_unchanged(const std::string& path) const {
  const auto* entry = TRY(state_->originals.find(path)).entry;
  const auto now = TRY(reach(state_->snapshot.worktree(), path));
  if (entry == nullptr) return !now;
  if (!now) return entry->is_folder();
  if (now->file.status.type != entry->status.type) return false;
  return entry->is_folder() || is_untouched(now->file.status, *entry) || TRY(has_bytes_of(now->file, *entry));
}

bool Baseline::had_folder(const std::string& path) const { return state_->snapshot.folder(path) != nullptr; }

Result<Access> Baseline::access_of(const std::string& path) const {
  if (const auto* folder = state_->snapshot.folder(path)) return folder->access;
  const auto* entry = TRY(state_->originals.find(path)).entry;
  return entry != nullptr ? entry->status.access : Access{};
}

Result<std::optional<Original>> Baseline::original(const std::string& path) const {
  const auto* entry = TRY(state_->originals.find(path)).entry;
  if (entry == nullptr || entry->is_folder()) return std::nullopt;
  const bool in_git_or_kept =
      !entry->id.empty() && (entry->has(Entry::kKept) || !entry->has(Entry::kIgnored));
  const bool empty = is_regular(entry->status.type) && entry->status.stamp.size == 0;
  return Original{git_mode(entry->status.type), entry->status.stamp, in_git_or_kept || empty,
                  state_->originals.copy_of(*entry), std::string(entry->id)};
}

Result<CommittedFiles> Baseline::committed_since(const Strings& paths, const OwnCommit& own) const {
  return find_committed(state_->snapshot, state_->originals, paths, own);
}

Result<> Baseline::write_committed(const CommittedFile& file, int fd) const {
  return read_committed(state_->snapshot, file, [&](std::string_view piece) { return write_all(fd, piece); });
}

Result<> Baseline::write_content(const std::string& path, int fd) const {
  return state_->originals.read(path, [&](std::string_view piece) { return write_all(fd, piece); });
}

Result<Findings> Baseline::compare(const CompareOptions& options) const {
  return compare_worktree(state_->snapshot, options);
}

Result<Findings> Baseline::compare(const Overlay& overlay) const {
  return compare_overlay(state_->snapshot, overlay.root, overlay.deleted, overlay.by_products);
}

Result<> Baseline::write_patch(const std::vector<Change>& changes, const std::string& root, int fd) const {
  return write_changes(changes, state_->originals, root, state_->snapshot.scopes.front().checkout.hash, fd);
}

}  // namespace lanekeep::evidence
