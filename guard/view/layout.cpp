#include "guard/view/layout.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/wire/lane_card.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::string_view kOwnFile = "one of lanekeep's own files";

// Every tool keeps something in these, so the lane's own stay writable, and get a link for each entry.
constexpr std::array<std::string_view, 5> kSharedHomeFolders{".cache", ".config", ".local", ".local/share",
                                                             ".local/state"};

Strings real_homes(const Environment& environment, const Identity& identity) {
  Strings homes;
  for (const auto& spelled : {variable(environment, "HOME"), identity.account_home}) {
    const auto home = spelled.starts_with('/') ? real_path(spelled).value_or("/") : "/";
    // Service accounts have a system folder for a home, and nothing of theirs in it.
    if (home == "/" || home == "/bin" || home == "/usr/bin" || home == "/usr/sbin") continue;
    if (std::ranges::count(homes, home) == 0) homes.push_back(home);
  }
  return homes;
}

Result<> check_worktree(const Layout& layout) {
  const auto& tree = layout.worktree;
  const auto* item = layout.view.governing(tree);
  const bool holds_home =
      std::ranges::count(layout.homes, tree) != 0 || is_within(layout.identity.account_home, tree);
  if (holds_home) {
    return fail("the work tree ", tree,
                " holds your home folder, which a lane must not see; change to a project's folder");
  }
  if (is_reserved(tree) || (item != nullptr && item->first == tree)) {
    return fail(tree, " is a system folder and cannot be a work tree; change to a project's folder");
  }
  return {};
}

// Where a path that the operator named leads. `verb` is what they asked for.
Result<Route> route_of_named(const Layout& layout, const std::string& named, std::string_view verb) {
  auto route = trace(path_join(layout.worktree, named));
  if (!route) return fail(route.error().message, "; name an existing path to ", verb);
  const auto* link = planted_link(layout.view, *route);
  if (link != nullptr && !layout.view.is(route->end, Kind::kWritable)) {
    return fail("cannot let the lane ", verb, ' ', named, ": the symlink ", *link,
                ", which a lane can change, leads to ", route->end, "; name that path if you mean it");
  }
  if (is_reserved(route->end)) {
    return fail("cannot let the lane ", verb, ' ', route->end, ": it has its own; name a narrower path");
  }
  if (S_ISSOCK(route->mode)) {
    return fail("cannot let the lane ", verb, ' ', named,
                ": no host socket is shown to a lane; use the broker");
  }
  return route;
}

void put_named(View& view, const Route& route, Kind kind, std::string_view why) {
  if (S_ISCHR(route.mode) ||
      (S_ISDIR(route.mode) && is_within(route.end, "/dev") && !is_within(route.end, "/dev/shm"))) {
    if (kind == Kind::kWritable) kind = Kind::kDevice;
  }
  view.put(route.end, {.kind = kind, .source = route.end, .why = why, .folder = S_ISDIR(route.mode)});
  show_links(view, route, why);
}

// Hides `path` if the lane would see it.
bool hide(View& view, const std::string& path, std::string_view why) {
  const auto* item = view.governing(path);
  if (item == nullptr || starts_empty(item->second)) return false;
  view.put(path, {.kind = Kind::kHidden, .why = why, .folder = is_folder(path)});
  return true;
}

class LayoutBuilder {
 public:
  explicit LayoutBuilder(const Request& request) : request_(request), view_(layout_.view) {}

  Result<Layout> build() {
    layout_.identity = find_identity(request_.environment);
    layout_.homes = real_homes(request_.environment, layout_.identity);
    layout_.worktree = TRY(real_path(request_.worktree));
    show_system(view_);
    if (request_.engine) show_engine(view_, *request_.engine);
    TRY(check_worktree(layout_));

    // Even a locked work tree counts as writable at first: an earlier lane may have left symlinks in it.
    view_.put(tree(), {.kind = Kind::kWritable, .source = tree(), .why = "the work tree"});
    TRY(add_named(request_.boundary.write, Kind::kWritable, "write", "named as writable"));
    TRY(add_named(request_.boundary.read, Kind::kReadOnly, "read", "named as readable"));
    for (const auto& home : layout_.homes) {
      if (!is_named(home)) hide(view_, home, "the real home");
    }
    add_callers_spelling();
    const auto around = surroundings();
    layout_.toolchains = show_toolchains(view_, around);
    TRY(add_repositories());
    show_git_programs(view_, around, repository_configs(), layout_.toolchains);
    std::ranges::copy(layout_.toolchains.home_files, std::back_inserter(layout_.home_files));
    if (request_.boundary.profile == wire::Profile::kLocked && !is_named(tree())) {
      view_.put(tree(), {.source = tree(), .why = "the work tree, under the locked profile"});
    }
    TRY(add_unseen());
    TRY(add_hidden());
    TRY(add_lane_files());
    add_passages();
    return std::move(layout_);
  }

 private:
  [[nodiscard]] const std::string& tree() const { return layout_.worktree; }
  [[nodiscard]] bool is_named(const std::string& path) const { return std::ranges::count(named_, path) != 0; }

  Result<> add_named(const Strings& paths, Kind kind, std::string_view verb, std::string_view why) {
    for (const auto& path : paths) {
      const auto route = TRY(route_of_named(layout_, path, verb));
      // What may be written may be read; only a path below a writable one is narrowed.
      if (kind == Kind::kReadOnly && is_named(route.end)) continue;
      put_named(view_, route, kind, why);
      named_.push_back(route.end);
      if (!is_within(route.end, tree())) add_to_home(path, route.end);
    }
    return {};
  }

  // A tool looks for ~/.cache/X in the lane's HOME.
  void add_to_home(const std::string& spelled, const std::string& end) {
    auto homes = layout_.homes;
    if (!homes.empty()) homes.push_back(variable(request_.environment, "HOME"));
    for (const auto& path : {spelled, end}) {
      for (const auto& home : homes) {
        if (home.size() < 2 || !is_within(path, home)) continue;
        auto names = split(path.substr(home.size()), '/');
        std::erase(names, ".");
        if (std::ranges::count(names, "..") != 0) continue;
        if (!names.empty()) link_in_home(join(names, "/"), end);
        return;
      }
    }
  }

  void link_in_home(const std::string& below, const std::string& end) {
    if (std::ranges::count(kSharedHomeFolders, below) == 0) {
      layout_.home_files.push_back({.path = below, .link = end});
      return;
    }
    for (const auto& entry : list_with_types(end)) {
      link_in_home(path_join(below, entry.name), path_join(end, entry.name));
    }
  }

  // Generated files hold the path by which the operator came. Only its symlinks are added.
  void add_callers_spelling() {
    const auto spelled = variable(request_.environment, "PWD");
    const auto route = trace(spelled);
    if (!spelled.starts_with('/') || !route || planted_link(view_, *route) != nullptr) return;
    if (is_within(route->end, tree()) || is_within(tree(), route->end))
      show_links(view_, *route, "leads to the work tree");
  }

  [[nodiscard]] Surroundings surroundings() const {
    auto program = request_.command.empty() ? "" : request_.command.front();
    if (contains(program, "/")) program = path_join(request_.folder, program);
    return {request_.environment, layout_.homes, tree(), real_path(request_.folder).value_or(tree()),
            program};
  }

  [[nodiscard]] Strings repository_configs() const {
    Strings configs;
    for (const auto& file : layout_.git_files) {
      if (file.treatment == Treatment::kConfig) configs.push_back(file.path);
    }
    return configs;
  }

  Result<> add_repositories() {
    struct stat status {};
    layout_.owners_look_changed =
        ::stat(tree().c_str(), &status) == 0 &&
        (status.st_uid != layout_.identity.uid || status.st_gid != layout_.identity.gid);
    if (!request_.private_git && TRY(is_present(tree() + "/.git"))) {
      layout_.repository = TRY(git::repository_at(tree()));
      if (const auto& common = layout_.repository->common_folder;
          !path_exists(common + "/HEAD") || !is_folder(common + "/objects")) {
        return fail(common, " is not a git folder; repair or remove ", tree(), "/.git");
      }
      TRY(show_repository(view_, layout_.git_files, *layout_.repository));
      if (const auto route = trace(tree() + "/.git")) show_links(view_, *route, "leads to the git folder");
    }
    for (const auto& path : named_) {
      if (is_git_path(view_, path)) {
        return fail(path, " is in a git folder, which a lane sees only as a read-only copy; leave it out");
      }
      if (is_within(path, tree())) continue;
      TRY(show_embedded_repository(view_, layout_.git_files, path));
    }
    return {};
  }

  Result<> add_unseen() {
    for (const auto& spelled : request_.unseen) {
      const auto path = real_path(spelled);
      // What is closed to us is closed to the lane, unless the lane can change its mode.
      if (!path && !is_absence(path.error().code) && view_.is(spelled, Kind::kWritable))
        return fail(path.error().message, "; it must be hidden from the lane, so make its folder readable");
      if (!path) continue;
      if (*path == tree()) return fail("the work tree ", tree(), " is lanekeep's own folder; use another");
      for (const auto& named : named_) {
        if (is_within(named, *path) && !(is_within(named, tree()) && is_within(tree(), *path))) {
          return fail(
              named,
              " is part of lanekeep's state or holds one of its keys, which no lane may see; leave it out");
        }
      }
      erase_unnamed_within(*path);
      if (hide(view_, *path, "lanekeep's state, or a key that it keeps")) layout_.hidden.push_back(*path);
    }
    return {};
  }

  Result<> add_hidden() {
    for (const auto& spelled : request_.boundary.hide) {
      const auto route = trace(path_join(tree(), spelled));
      if (!route) {
        if (name_of(spelled).find_first_of("*?") != std::string::npos || contains(spelled, "*")) {
          return fail("cannot hide ", spelled,
                      ": a hidden path takes no wildcard; name each file, or their folder");
        }
        // There is nothing to hide, and a mask would need a stub file to lie on.
        if (route.error().code == ENOENT || route.error().code == ENOTDIR) continue;
        return tl::unexpected(route.error());
      }
      const auto& path = route->end;
      if (path == tree() || is_reserved(path))
        return fail("cannot hide ", path, ": a lane needs it; name a narrower path");
      const bool had_parts = view_.shows_something_within(path);
      erase_unnamed_within(path);
      if (hide(view_, path, "named as hidden") || had_parts) layout_.hidden.push_back(path);
    }
    return {};
  }

  void erase_unnamed_within(const std::string& folder) {
    Strings unnamed;
    for (const auto& [path, entry] : view_.entries()) {
      if (path == folder || !is_within(path, folder) || is_named(path) || entry.kind == Kind::kHidden)
        continue;
      if (is_within(tree(), folder) && (is_within(path, tree()) || is_git_path(view_, path))) continue;
      unnamed.push_back(path);
    }
    for (const auto& path : unnamed) view_.erase(path);
  }

  Result<> add_lane_files() {
    show_generated_files(view_, layout_.identity, request_.path_first);
    if (request_.home.empty()) {
      view_.put(wire::kPrivateHome, {.kind = Kind::kScratch, .why = "the lane's private HOME"});
    } else {
      view_.put(wire::kPrivateHome, {.kind = Kind::kWritable,
                                     .source = TRY(real_path(request_.home)),
                                     .why = "the lane's private HOME"});
    }
    for (const auto& path : request_.readable) {
      const auto route = trace(path);
      if (!route || view_.is(route->end, Kind::kWritable)) continue;
      show_links(view_, *route, kOwnFile);
      view_.put(route->end,
                {.source = route->end, .why = kOwnFile, .folder = S_ISDIR(route->mode), .sockets = true});
    }
    for (const auto& bind : request_.binds) {
      const auto source = TRY(real_path(bind.source));
      const auto target = is_within(bind.target, "/lane") ? bind.target : TRY(resolve_path(bind.target));
      view_.put(target, {.source = source, .why = kOwnFile, .folder = is_folder(source), .sockets = true});
    }
    return {};
  }

  // Where the work tree is below /tmp, a write beside it must fail as it would elsewhere, and not vanish.
  void add_passages() {
    Strings passages;
    for (const auto& item : view_.entries()) {
      const auto* outer = view_.enclosing(item.first);
      if (outer == nullptr || outer->second.kind != Kind::kScratch) continue;
      const auto end = item.first.find('/', outer->first.size() + 1);
      if (end != std::string::npos) passages.push_back(item.first.substr(0, end));
    }
    for (const auto& path : passages) view_.put(path, {.kind = Kind::kPassage});
  }

  const Request& request_;
  Layout layout_;
  View& view_;
  Strings named_;  // Where --read and --write lead.
};

}  // namespace

Result<Layout> make_layout(const Request& request) { return LayoutBuilder(request).build(); }

std::string as_spelled(const View& view, const Environment& environment, const std::string& folder) {
  auto spelled = variable(environment, "PWD");
  const auto route = trace(spelled);
  if (!spelled.starts_with('/') || !route || route->end != folder) return folder;
  const bool works = std::ranges::all_of(route->links, [&](const auto& link) {
    return view.shows(link.first) || view.is(link.first, Kind::kLink);
  });
  return works ? spelled : folder;
}

std::optional<std::string> folder_to_make(const Request& request, const std::string& named) {
  const auto path = resolve_path(path_join(request.worktree, named));
  const auto tree = real_path(request.worktree);
  if (!path || !tree || path_exists(*path) || !is_within(*path, *tree) || contains(*path + '/', "/.git/"))
    return std::nullopt;
  return *path;
}

bool is_git_path(const View& view, const std::string& path) {
  for (const auto* item = view.governing(path); item != nullptr; item = view.enclosing(item->first)) {
    if (item->second.kind == Kind::kGitFolder || name_of(item->first) == ".git") return true;
    if (item->second.kind == Kind::kWritable) break;
  }
  return false;
}

Strings folders_to_pin(const View& view) {
  std::set<std::string> pinned;
  for (const auto& item : view.entries()) {
    const auto* outer = view.enclosing(item.first);
    if (outer == nullptr || outer->second.kind != Kind::kWritable) continue;
    for (auto path = parent_of(item.first); path != outer->first; path = parent_of(path)) pinned.insert(path);
  }
  return {pinned.begin(), pinned.end()};
}

}  // namespace lanekeep::guard
