#include "evidence/tree/change_list.hpp"

#include <algorithm>
#include <set>

#include "evidence/host_run.hpp"
#include "evidence/tree/content.hpp"

namespace lanekeep::evidence {

ChangeKind kind_of_change(FileType then, FileType now, bool same_bytes) {
  if (then != now && !(is_regular(then) && is_regular(now))) return ChangeKind::kTypeChanged;
  return same_bytes ? ChangeKind::kModeChanged : ChangeKind::kModified;
}

void ChangeList::add(const Scope& scope, std::string path, const Entry* then, const Status* now, bool ignored,
                     ChangeKind kind) {
  auto runner = runner_of(path, scope.hooks_folder());
  if (runner.empty() && now != nullptr && now->type == FileType::kSymlink)
    runner = runner_below(path, scope.hooks_folder());
  Change change{.path = std::move(path),
                .kind = kind,
                .old_mode = then != nullptr ? git_mode(then->status.type) : 0,
                .new_mode = now != nullptr ? git_mode(now->type) : 0,
                .flag = std::string(runner)};
  const std::lock_guard lock(mutex_);
  if (!ignored && now == nullptr && then != nullptr) deleted_.emplace_back(found_.changes.size(), *then);
  if (!ignored && then == nullptr && now != nullptr)
    added_.emplace_back(found_.changes.size(), now->stamp.size);
  (ignored ? found_.ignored : found_.changes).push_back(std::move(change));
}

void ChangeList::add_side_effect(SideEffect effect) {
  const std::lock_guard lock(mutex_);
  found_.side_effects.push_back(std::move(effect));
}

void ChangeList::add_by_product(std::string folder) {
  const std::lock_guard lock(mutex_);
  found_.by_products.push_back(std::move(folder));
}

void ChangeList::add_unexamined(std::string folder) {
  const std::lock_guard lock(mutex_);
  found_.unexamined.push_back(std::move(folder));
}

void ChangeList::add_nested_repository(const std::string& folder) {
  add_reason("new nested repository " + (folder.empty() ? "." : folder));
}

void ChangeList::add_reason(std::string reason) {
  const std::lock_guard lock(mutex_);
  found_.git_reasons.push_back(std::move(reason));
}

// A file that is not paired is still an addition or a deletion, so the verdict does not depend on this.
void ChangeList::pair_renames(const std::string& root) {
  auto& changes = found_.changes;
  const auto by_path = [&](const auto& a, const auto& b) {
    return changes[a.first].path < changes[b.first].path;
  };
  std::sort(deleted_.begin(), deleted_.end(), by_path);
  std::sort(added_.begin(), added_.end(), by_path);
  // Under conversion the id is not that of the bytes, and the size shows it.
  std::map<std::tuple<std::uint64_t, bool, std::string>, std::deque<std::size_t>> gone;
  std::set<std::pair<std::uint64_t, HashKind>> worth_reading;
  for (const auto& [position, entry] : deleted_) {
    if (entry.id.empty() || entry.status.stamp.size == 0) continue;
    gone[{entry.status.stamp.size, is_regular(entry.status.type), std::string(entry.id)}].push_back(position);
    worth_reading.emplace(entry.status.stamp.size, kind_of_id(entry.id));
  }
  for (const auto& [position, size] : added_) {
    auto& change = changes[position];
    for (const auto hash : {HashKind::kSha1, HashKind::kSha256}) {
      if (change.kind == ChangeKind::kRenamed || !worth_reading.contains({size, hash})) continue;
      const auto reached = reach(root, change.path);
      if (!reached || !*reached) continue;
      const auto& file = (*reached)->file;
      const auto source =
          gone.find({size, is_regular(file.status.type), blob_id_of(file, hash).value_or("")});
      if (source == gone.end() || source->second.empty()) continue;
      auto& deletion = changes[source->second.front()];
      source->second.pop_front();
      change.kind = ChangeKind::kRenamed;
      change.old_path = std::exchange(deletion.path, {});
      change.old_mode = deletion.old_mode;
      if (change.flag.empty()) change.flag = deletion.flag;
    }
  }
  std::erase_if(changes, [](const Change& change) { return change.path.empty(); });
}

void ChangeList::move_into(Findings& findings, const std::string& root) {
  if (!deleted_.empty() && !added_.empty()) pair_renames(root);
  const auto by_path = [](const Change& a, const Change& b) { return a.path < b.path; };
  std::sort(found_.changes.begin(), found_.changes.end(), by_path);
  std::sort(found_.ignored.begin(), found_.ignored.end(), by_path);
  std::sort(found_.unexamined.begin(), found_.unexamined.end());
  std::sort(found_.git_reasons.begin(), found_.git_reasons.end());
  std::sort(found_.side_effects.begin(), found_.side_effects.end());
  std::sort(found_.by_products.begin(), found_.by_products.end());
  findings.by_products = std::move(found_.by_products);
  findings.side_effects = std::move(found_.side_effects);
  findings.changes = std::move(found_.changes);
  findings.ignored = std::move(found_.ignored);
  findings.unexamined = std::move(found_.unexamined);
  findings.git_reasons.insert(findings.git_reasons.end(), found_.git_reasons.begin(),
                              found_.git_reasons.end());
}

}  // namespace lanekeep::evidence
