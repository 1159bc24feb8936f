#include "lane/workspace/copy/ignored_folders.hpp"

#include <fcntl.h>

#include <algorithm>
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/files.hpp"
#include "evidence/tree/snapshot.hpp"
#include "lane/workspace/copy/mirror.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::workspace {
namespace {

struct Allowance {
  std::int64_t names = 0;
  std::int64_t bytes = 0;
};
constexpr Allowance kForOneFolder{500, std::int64_t{16} << 20},
    kForAllFolders{10'000, std::int64_t{128} << 20};

// Uses up `room`, and stops as soon as there is none.
bool fits_in(int root, const std::string& path, Allowance& room) {
  auto folder = evidence::OpenFolder::open(root, path);
  const auto names = folder ? list_folder(folder->fd(), path) : Strings{};
  room.names -= std::ssize(names.value_or(Strings{}));
  for (const auto& name : names.value_or(Strings{})) {
    if (room.names < 0 || room.bytes < 0) break;
    const auto status = evidence::status_at(folder->fd(), name).value_or(std::nullopt);
    if (status && status->type == evidence::FileType::kFolder) {
      fits_in(root, path_join(path, name), room);
    } else if (status) {
      room.bytes -= static_cast<std::int64_t>(status->stamp.size);
    }
  }
  return room.names >= 0 && room.bytes >= 0;
}

// What the operator cannot read, a lane in place could not either.
Result<> copy_folder(int root, const std::string& path, const std::string& to,
                     const transfer::HiddenPaths& hidden) {
  TRY(interruption::check());
  TRY(make_folders(to));
  auto from = evidence::OpenFolder::open(root, path);
  const auto listing = from ? from->list() : std::vector<evidence::Listed>();
  if (!from || !listing) return {};
  const auto folder = TRY(open_file(to, O_RDONLY | O_DIRECTORY));
  for (const auto& [name, status] : *listing) {
    if (hidden.existing().contains(path_join(path, name))) continue;
    if (status.type == evidence::FileType::kFolder) {
      TRY(copy_folder(root, path_join(path, name), path_join(to, name), hidden));
    } else if (status.type != evidence::FileType::kSpecial) {
      TRY(copy_named(from->fd(), folder.get(), name));
    }
  }
  struct stat status {};
  if (::fstat(from->fd(), &status) != 0) return fail_errno("cannot examine ", path);
  const std::array times{status.st_atim, status.st_mtim};
  if (::fchmod(folder.get(), (status.st_mode & 0777) | S_IRWXU) != 0 ||
      ::futimens(folder.get(), times.data()) != 0)
    return fail_errno("cannot write ", to);
  return {};
}

Strings wholly_ignored_in(const evidence::Baseline& baseline, const transfer::HiddenPaths& hidden) {
  Strings paths;
  for (const auto& folder : baseline.snapshot().folders) {
    const auto is_hidden = [&](const std::string& above) { return hidden.existing().contains(above); };
    if (folder.has(evidence::Folder::kNotEntered) &&
        std::ranges::none_of(transfer::folders_above(concat(folder.path, '/')), is_hidden))
      paths.emplace_back(folder.path);
  }
  return paths;
}

std::string layer_of(const registry::CopyFolder& copy, const std::string& path) {
  return path_join(copy.layers(), evidence::name_of_store(path));
}

}  // namespace

Result<> provide_ignored_folders(const Session& session, const registry::CopyFolder& copy,
                                 const transfer::HiddenPaths& hidden) {
  const auto& worktree = session.baseline.repository().worktree;
  const auto root = TRY(open_file(worktree, O_RDONLY | O_DIRECTORY));
  Strings copied, large;
  auto left = kForAllFolders;
  for (auto& path : wholly_ignored_in(session.baseline, hidden)) {
    if (path_exists(layer_of(copy, path)) || !TRY(list_folder(path_join(copy.tree(), path))).empty())
      continue;
    const Allowance most{std::min(left.names, kForOneFolder.names),
                         std::min(left.bytes, kForOneFolder.bytes)};
    if (std::ranges::any_of(session.carry,
                            [&](const std::string& carried) { return is_within(path, carried); })) {
      copied.push_back(std::move(path));
    } else if (auto room = most; fits_in(root.get(), path, room)) {
      left = {left.names - (most.names - room.names), left.bytes - (most.bytes - room.bytes)};
      copied.push_back(std::move(path));
    } else {
      large.push_back(std::move(path));
    }
  }

  const auto draft = copy.root + "/draft";
  Strings lowers;
  for (const auto& path : large) lowers.push_back(path_join(worktree, path));
  const auto faults = large.empty() ? Strings{} : TRY(try_overlays(lowers, copy.root + "/trial"));
  for (std::size_t i = 0; i < large.size(); ++i) {
    if (faults.at(i).empty()) {
      TRY(make_folders(layer_of(copy, large[i])));
    } else {
      session.notify({concat("copying ", large[i], ", which may take a while: ", faults[i]), Tone::kWarning});
      copied.push_back(large[i]);
    }
  }
  for (const auto& path : copied) {
    TRY(remove_tree(draft));
    TRY(copy_folder(root.get(), path, draft, hidden));
    if (::rename(draft.c_str(), path_join(copy.tree(), path).c_str()) != 0)
      return fail_errno("cannot copy ", path);
  }
  return {};
}

Result<std::map<std::string, std::string>> layers_for(const evidence::Baseline& baseline,
                                                      const registry::CopyFolder& copy,
                                                      const transfer::HiddenPaths& hidden) {
  std::map<std::string, std::string> layers;
  for (const auto& path : wholly_ignored_in(baseline, hidden)) {
    const auto layer = layer_of(copy, path);
    if (!path_exists(layer)) continue;
    layers[path] = layer;
    for (auto next = hidden.existing().lower_bound(path + '/');
         next != hidden.existing().end() && is_within(*next, path); ++next) {
      const auto whiteout = concat(layer, "/mask", next->substr(path.size()));
      TRY(remove_tree(whiteout));
      TRY(make_folders(parent_of(whiteout), 0755));
      if (::mknod(whiteout.c_str(), S_IFCHR, 0) != 0) return fail_errno("cannot hide ", *next);
    }
  }
  return layers;
}

}  // namespace lanekeep::workspace
