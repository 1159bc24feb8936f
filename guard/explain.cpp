#include "guard/explain.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "common/sys/path.hpp"
#include "common/wire/lane_card.hpp"
#include "guard/view/layout.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::array<std::string_view, 5> kUseNames{"write", "read", "private", "hidden", "unseen"};

Use use_of(Kind kind) {
  switch (kind) {
    case Kind::kWritable:
    case Kind::kDevice:
      return Use::kWrite;
    case Kind::kScratch:
    case Kind::kProcesses:
    case Kind::kTerminals:
    case Kind::kQueues:
      return Use::kPrivate;
    case Kind::kHidden:
      return Use::kHidden;
    default:
      return Use::kRead;
  }
}

std::string why_unseen(const Request& request, const Layout& layout, const std::string& path) {
  const auto holds = [&](const std::string& folder) {
    return is_within(path, resolve_path(folder).value_or(folder));
  };
  if (std::ranges::any_of(request.unseen, holds)) return "lanekeep's own state, which no lane may see";
  if (std::ranges::any_of(request.boundary.hide, holds)) return "named as hidden";
  if (std::ranges::any_of(layout.homes, holds)) {
    return concat("in the real home; a lane's HOME is ", wire::kPrivateHome, ", and --read would show this");
  }
  return "outside the work tree, the system and the toolchains on PATH; --read would show it";
}

void refine_for_git(PathRuling& ruling, const GitFiles& files) {
  const auto file = std::ranges::find(files, ruling.path, &GitFile::path);
  if (file == files.end()) {
    ruling.use = Use::kUnseen;
    ruling.why = "left out of the lane's copy of the git folder, which holds only what reading needs";
  } else if (file->treatment != Treatment::kFolder && file->treatment != Treatment::kExact) {
    ruling.why += "; the lane gets a copy without credentials";
  }
}

// The first symlink on the way to `path` that a lane would not find.
std::optional<std::string> unseen_link(const View& view, const std::string& path) {
  const auto route = trace(path).value_or(Route{});
  for (const auto& [link, content] : route.links) {
    if (!view.shows(link) && !view.is(link, Kind::kLink) && !view.is(link, Kind::kProcesses)) return link;
  }
  return std::nullopt;
}

}  // namespace

std::string_view to_text(Use use) { return kUseNames.at(static_cast<std::size_t>(use)); }

Result<PathRuling> explain_path(const Request& request, const std::string& path) {
  // A writable folder that is still to be made would be planned as any other; here it must not be made.
  auto existing = request;
  const auto is_to_be_made = [&](const std::string& named) {
    return folder_to_make(request, named).has_value();
  };
  std::erase_if(existing.boundary.write, is_to_be_made);
  auto layout = TRY(make_layout(existing));
  for (const auto& named : request.boundary.write) {
    if (const auto folder = folder_to_make(request, named)) {
      layout.view.put(*folder, {.kind = Kind::kWritable, .source = *folder, .why = "named as writable"});
    }
  }
  auto& view = layout.view;
  if (layout.identity.root_outside) hide_private_files_in_etc(view);

  // The host's /proc/self and /dev/stdout lead elsewhere than a lane's.
  const bool own = view.is(path, Kind::kProcesses) || (is_within(path, "/dev") && view.is(path, Kind::kLink));
  PathRuling ruling{.path = own ? path : resolve_path(path).value_or(path)};
  if (const auto link = unseen_link(view, path); link && !own) {
    ruling.why =
        concat("the way to it is the symlink ", *link, ", which is ", why_unseen(request, layout, *link));
    return ruling;
  }
  const auto* item = view.governing(ruling.path);
  if (item == nullptr || item->second.kind == Kind::kPassage) {
    ruling.why = ruling.path == "/" || view.shows_something_within(ruling.path)
                     ? "the lane finds a read-only folder here, which holds only the way to what it is shown"
                     : why_unseen(request, layout, ruling.path);
    return ruling;
  }
  const auto& [rule, entry] = *item;
  ruling = {ruling.path, use_of(entry.kind), rule, std::string(entry.why)};
  if (entry.kind == Kind::kScratch && std::ranges::any_of(layout.homes, [&](const auto& home) {
        return home != ruling.rule && is_within(ruling.path, home);
      })) {
    return PathRuling{.path = ruling.path, .why = why_unseen(request, layout, ruling.path)};
  }
  if (entry.kind == Kind::kGitFolder) refine_for_git(ruling, layout.git_files);
  struct stat status {};
  if (is_from_host(entry) && ::stat(ruling.path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) {
    ruling = {ruling.path, Use::kHidden, rule, "a socket of the host's, which a lane cannot connect to"};
  }
  return ruling;
}

}  // namespace lanekeep::guard
