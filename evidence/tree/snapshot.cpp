#include "evidence/tree/snapshot.hpp"

#include <algorithm>

#include "common/sys/path.hpp"

namespace lanekeep::evidence {
namespace {

// The name and the id follow it.
struct [[gnu::packed]] PackedEntry {
  std::int64_t ctime;
  std::uint64_t size;
  std::uint32_t rest;
  std::uint16_t name_length;
  std::uint8_t id_length;
  FileType type;
  std::uint8_t flags;
};

struct AccessRun {
  std::uint32_t start;
  Access access;
};

auto first_folder_from(const std::vector<Folder>& folders, std::string_view path) {
  return std::partition_point(folders.begin(), folders.end(),
                              [&](const Folder& folder) { return folder.path < path; });
}

}  // namespace

void Entry::append_to(std::string& packed) const {
  const PackedEntry fixed{status.stamp.ctime,
                          status.stamp.size,
                          status.stamp.rest,
                          static_cast<std::uint16_t>(name.size()),
                          static_cast<std::uint8_t>(id.size()),
                          status.type,
                          flags};
  packed.append(reinterpret_cast<const char*>(&fixed), sizeof fixed).append(name).append(id);
}

void AccessRuns::add(std::size_t position, const Access& access) {
  if (std::exchange(last_, access) == access) return;
  const AccessRun run{static_cast<std::uint32_t>(position), access};
  packed_.append(reinterpret_cast<const char*>(&run), sizeof run);
}

Result<std::vector<Entry>> Folder::entries() const {
  std::vector<Entry> entries;
  entries.reserve(packed.size() / 48);
  auto runs = access_runs;
  Access current;
  for (auto rest = packed; !rest.empty();) {
    if (AccessRun next{}; runs.size() >= sizeof next) {
      std::memcpy(&next, runs.data(), sizeof next);
      if (next.start <= packed.size() - rest.size()) {
        current = next.access;
        runs.remove_prefix(sizeof next);
      }
    }
    PackedEntry fixed{};
    std::memcpy(&fixed, rest.data(), std::min(sizeof fixed, rest.size()));
    const std::size_t length = sizeof fixed + fixed.name_length + fixed.id_length;
    if (length > rest.size() || fixed.type > FileType::kFolder || fixed.name_length == 0) {
      return fail("the snapshot is damaged; take a new one");
    }
    entries.push_back({rest.substr(sizeof fixed, fixed.name_length),
                       {fixed.type, {fixed.ctime, fixed.size, fixed.rest}, current},
                       fixed.flags,
                       rest.substr(sizeof fixed + fixed.name_length, fixed.id_length)});
    rest.remove_prefix(length);
  }
  return entries;
}

git::IgnoreRules Scope::first_rules() const {
  const git::IgnoreRules none(checkout.ignore_case ? git::LetterCase::kIgnored : git::LetterCase::kMatters);
  return none.with(root, users_excludes).with(root, own_excludes);
}

std::string_view Scope::hooks_folder() const {
  const std::string_view hooks = checkout.hooks_folder;
  return is_within(hooks, checkout.top) && hooks != checkout.top ? hooks.substr(checkout.top.size() + 1) : "";
}

bool Scope::awaits(std::string_view path) const {
  if (absent.empty()) return false;
  const auto below = concat(path, '/');
  const auto next = std::lower_bound(absent.begin(), absent.end(), below);
  if (next != absent.end() && next->starts_with(below)) return true;
  if (next != absent.begin() && next[-1].ends_with('/') && path.starts_with(next[-1])) return true;
  return std::binary_search(absent.begin(), absent.end(), path);
}

const Folder* Snapshot::folder(std::string_view path) const {
  const auto found = first_folder_from(folders, path);
  return found != folders.end() && found->path == path ? &*found : nullptr;
}

std::vector<const Folder*> Snapshot::folders_within(std::string_view path) const {
  std::vector<const Folder*> within;
  if (const auto* itself = folder(path)) within.push_back(itself);
  const auto below = concat(path, '/');
  for (auto next = first_folder_from(folders, below); next != folders.end() && next->path.starts_with(below);
       ++next) {
    within.push_back(&*next);
  }
  return within;
}

std::string_view folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

const Entry* find_named(const std::vector<Entry>& entries, std::string_view name) {
  const auto found = std::partition_point(entries.begin(), entries.end(),
                                          [&](const Entry& entry) { return entry.name < name; });
  return found != entries.end() && found->name == name ? &*found : nullptr;
}

bool looks_bare(const std::vector<Listed>& listing) {
  const auto has = [&](std::string_view name) { return find_listed(listing, name) != nullptr; };
  return has("HEAD") && ((has("objects") && has("refs")) || has("commondir"));
}

}  // namespace lanekeep::evidence
