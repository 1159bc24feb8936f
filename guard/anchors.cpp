#include "guard/anchors.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "guard/kernel/mount_calls.hpp"
#include "guard/view/layout.hpp"

namespace lanekeep::guard {
namespace {

struct stat status_of(int held) {
  struct stat status {};
  ::fstat(held, &status);
  return status;
}

// An editor on the host saves by renaming, so these are looked at only once the lane has ended, and what has
// taken their place is left there.
bool is_plain_file(const Anchor& anchor, int held) {
  return !anchor.git && !S_ISDIR(status_of(held).st_mode);
}

bool is_in_place(const std::string& path, int held) {
  struct stat found {};
  struct stat wanted {};
  return ::lstat(path.c_str(), &found) == 0 && ::fstat(held, &wanted) == 0 && found.st_dev == wanted.st_dev &&
         found.st_ino == wanted.st_ino;
}

// What the lane put in its place is kept, under a name that git does not look for.
Result<> set_aside(const std::string& path) {
  if (struct stat parent{}; ::stat(parent_of(path).c_str(), &parent) == 0)
    ::chmod(parent_of(path).c_str(), parent.st_mode | S_IRWXU);
  if (!path_exists(path)) return {};
  auto aside = path + ".made-by-lane";
  for (int count = 2; path_exists(aside); ++count) aside = concat(path, ".made-by-lane-", count);
  if (::rename(path.c_str(), aside.c_str()) != 0) return fail_errno("cannot set the lane's own aside");
  return {};
}

Result<> return_to(const Anchor& anchor, int held) {
  const auto& path = anchor.path;
  const auto way = concat("/proc/self/fd/", held);
  const auto status = status_of(held);
  if (!anchor.git && status.st_nlink == 0) return fail("it was deleted");
  if (is_plain_file(anchor, held) && path_exists(path)) return fail("it is now at ", TRY(read_link(way)));
  TRY(set_aside(path));
  if (S_ISREG(status.st_mode) && status.st_nlink == 0)
    return write_file(path, TRY(read_file(way)), status.st_mode & 0777);
  const auto now = TRY(read_link(way));
  if (!is_in_place(now, held)) return fail("it was last at ", now);
  if (::rename(now.c_str(), path.c_str()) != 0) return fail_errno("it is now at ", now);
  return {};
}

}  // namespace

std::vector<Anchor> paths_to_anchor(const View& view) {
  auto paths = folders_to_pin(view);
  for (const auto& [path, entry] : view.entries()) {
    const auto* outer = view.enclosing(path);
    if (outer == nullptr || outer->second.kind != Kind::kWritable || outer->second.source != outer->first)
      continue;
    paths.push_back(path);
  }
  std::ranges::sort(paths);
  std::vector<Anchor> anchors;
  for (const auto& path : paths)
    anchors.push_back({path, name_of(path) == ".git" || is_git_path(view, path)});
  return anchors;
}

Result<Anchors> Anchors::hold(const std::vector<Anchor>& wanted) {
  Anchors anchors;
  for (const auto& one : wanted) anchors.held_.emplace_back(one, TRY(open_exactly(AT_FDCWD, one.path)));
  return anchors;
}

bool Anchors::any_moved() const {
  return std::ranges::any_of(held_, [](const auto& one) {
    return !is_plain_file(one.first, one.second.get()) && !is_in_place(one.first.path, one.second.get());
  });
}

std::optional<wire::Outcome> Anchors::put_back() const {
  const auto is_moved_git = [](const auto& one) {
    return one.first.git && !is_in_place(one.first.path, one.second.get());
  };
  const auto ending =
      std::ranges::any_of(held_, is_moved_git) ? wire::Ending::kGitMoved : wire::Ending::kSignaled;
  Strings returned;
  Strings said;
  for (const auto& [anchor, held] : held_) {
    const auto& path = anchor.path;
    if (is_in_place(path, held.get())) continue;
    if (is_plain_file(anchor, held.get()) && status_of(held.get()).st_nlink == 0) continue;
    if (const auto back = return_to(anchor, held.get())) {
      returned.push_back(path);
    } else {
      said.push_back(concat(path, " was moved while the lane ran, and cannot be put back (",
                            back.error().message, ')',
                            anchor.git ? "; run no git there until you have restored it" : ""));
    }
  }
  if (!returned.empty()) {
    said.push_back(join(returned, ", ") +
                   " was moved while the lane ran, so the lane was ended and it was put back");
  }
  if (said.empty()) return std::nullopt;
  return wire::Outcome{ending, 128 + SIGKILL, join(said, "; ")};
}

}  // namespace lanekeep::guard
