#include "guard/view/project.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "guard/view/listing.hpp"
#include "guard/view/view.hpp"

namespace lanekeep::guard {
namespace {

// The search is part of every lane's start, so it must not grow with the project.
constexpr std::size_t kMostFoldersSearched = 200;

// Each marks a folder that may have an environment of its own.
constexpr std::array<std::string_view, 5> kPythonProjectFiles{"pyproject.toml", "requirements.txt",
                                                              "setup.py", "setup.cfg", "Pipfile"};

// Large, and no place for a project.
constexpr std::array<std::string_view, 5> kUnsearched{"node_modules", "target", "vendor", "build",
                                                      "__pycache__"};

}  // namespace

std::string plain_text_of(const std::string& path) {
  const auto route = trace(path);
  if (!route || !route->links.empty() || !S_ISREG(route->mode)) return {};
  const auto file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  return file ? read_all(file->get()).value_or("") : "";
}

Strings folders_up_to(const std::string& top, const std::string& folder) {
  Strings folders;
  for (auto here = folder; here != top && is_within(here, top); here = parent_of(here)) {
    folders.push_back(here);
  }
  folders.push_back(top);
  return folders;
}

Strings virtual_environments(const std::string& worktree, const std::string& folder) {
  Strings found;
  auto queue = folders_up_to(worktree, folder);
  const auto starts = std::ssize(queue);
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const auto here = queue[next];
    const auto listed = list_with_types(here);
    if (std::ranges::count(listed, "pyvenv.cfg", &Listed::name) != 0) {
      found.push_back(here);
      continue;
    }
    const bool is_project = std::ranges::any_of(
        listed, [](const Listed& entry) { return std::ranges::count(kPythonProjectFiles, entry.name) != 0; });
    for (const auto& [name, type] : listed) {
      if (name == ".venv" || name == "venv") {
        found.push_back(path_join(here, name));
      } else if (type == DT_DIR && queue.size() < kMostFoldersSearched &&
                 std::ranges::count(kUnsearched, name) == 0 &&
                 (!name.starts_with('.') || (is_project && name != ".git"))) {
        auto path = path_join(here, name);
        if (std::count(queue.begin(), queue.begin() + starts, path) == 0) queue.push_back(std::move(path));
      }
    }
  }
  return found;
}

}  // namespace lanekeep::guard
