#include "guard/view/view.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "common/sys/debug.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::size_t kMostLinks = 40;  // As the kernel allows.

std::string_view above(std::string_view path) { return path.substr(0, path.rfind('/')); }

// Most paths hold no symlink, and the kernel can then find them, or not, in one walk.
std::optional<Result<Route>> direct_route(const std::string& path) {
  if (!path.starts_with('/') || path.ends_with('/') || path.ends_with("/.") || contains(path, "//") ||
      contains(path, "/./") || contains(path, "/..")) {
    return std::nullopt;
  }
  const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  const UniqueFd fd(static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
  if (!fd && errno == ENOENT) return fail_errno("cannot find ", path);
  struct stat status {};
  if (!fd || ::fstat(fd.get(), &status) != 0) return std::nullopt;
  return Route{.end = path, .mode = status.st_mode};
}

// Whether `path` lies in a folder that starts empty, so that something can be put there.
bool is_vacant(const View& view, const std::string& path) {
  const auto* item = view.governing(path);
  if (item == nullptr) return true;
  return item->first != path && starts_empty(item->second);
}

}  // namespace

bool is_from_host(const Entry& entry) {
  return entry.kind == Kind::kReadOnly || entry.kind == Kind::kWritable || entry.kind == Kind::kDevice;
}

bool starts_empty(const Entry& entry) {
  return entry.kind == Kind::kScratch || entry.kind == Kind::kHidden || entry.kind == Kind::kPassage;
}

const View::Item* View::governing(std::string_view path) const {
  for (; path.starts_with('/'); path = above(path)) {
    if (const auto found = entries_.find(path); found != entries_.end()) return &*found;
  }
  return nullptr;
}

const View::Item* View::enclosing(std::string_view path) const { return governing(above(path)); }

bool View::is(std::string_view path, Kind kind) const {
  const auto* item = governing(path);
  return item != nullptr && item->second.kind == kind;
}

bool View::shows(std::string_view path) const {
  const auto* item = governing(path);
  return item != nullptr && is_from_host(item->second) && item->second.source == item->first;
}

bool View::shows_something_within(const std::string& folder) const {
  const auto next = entries_.lower_bound(folder + '/');
  return next != entries_.end() && is_within(next->first, folder);
}

void log_view(const View& view) {
  // In the order of Kind.
  constexpr auto kKinds = std::to_array<std::string_view>(
      {"read-only", "writable", "device", "scratch", "hidden", "passage", "copy of git", "generated", "link",
       "processes", "terminals", "queues", "engine data", "device facts"});
  static_assert(kKinds.size() == static_cast<std::size_t>(Kind::kDeviceFacts) + 1);
  if (!debug::is_on()) return;
  for (const auto& [path, entry] : view.entries()) {
    const bool has_origin = entry.kind != Kind::kGenerated && !entry.source.empty() && entry.source != path;
    debug::log("mount", path, ", ", kKinds.at(static_cast<std::size_t>(entry.kind)),
               has_origin ? ", from " + entry.source : "", entry.why.empty() ? "" : ": ", entry.why);
  }
}

Result<Route> trace(const std::string& path) {
  if (auto direct = direct_route(path)) return std::move(*direct);
  Route route{.end = "/", .mode = S_IFDIR};
  Strings left = split(path, '/');
  std::reverse(left.begin(), left.end());
  while (!left.empty()) {
    const auto name = std::move(left.back());
    left.pop_back();
    if (name == ".") continue;
    const auto next = name == ".." ? parent_of(route.end) : path_join(route.end, name);
    struct stat status {};
    if (::lstat(next.c_str(), &status) != 0) return fail_errno("cannot find ", path);
    if (!S_ISLNK(status.st_mode)) {
      route.end = next;
      route.mode = status.st_mode;
      continue;
    }
    if (route.links.size() == kMostLinks) {
      errno = ELOOP;
      return fail_errno("cannot find ", path);
    }
    const auto content = TRY(read_link(next));
    if (content.starts_with('/')) route.end = "/";
    const auto names = split(content, '/');
    left.insert(left.end(), names.rbegin(), names.rend());
    route.links.emplace_back(next, content);
  }
  return route;
}

void show_links(View& view, const Route& route, std::string_view why) {
  for (const auto& [path, content] : route.links) {
    if (is_vacant(view, path)) {
      view.put(path, {.kind = Kind::kLink, .source = content, .why = why, .folder = false});
    }
  }
}

const std::string* planted_link(const View& view, const Route& route) {
  for (const auto& link : route.links) {
    if (view.is(link.first, Kind::kWritable)) return &link.first;
  }
  return nullptr;
}

void show_if_present(View& view, const std::string& path, std::string_view why) {
  const auto route = trace(path);
  if (!route || planted_link(view, *route) != nullptr || route->end == "/") return;
  if (!S_ISDIR(route->mode) && !S_ISREG(route->mode)) return;
  show_links(view, *route, why);
  if (is_vacant(view, route->end)) {
    view.put(route->end, {.source = route->end, .why = why, .folder = S_ISDIR(route->mode)});
  }
}

}  // namespace lanekeep::guard
