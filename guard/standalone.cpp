#include "guard/standalone.hpp"

#include "common/git/repository.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::guard {

Result<Request> request_from_here(wire::Boundary boundary, Strings command) {
  Request request{
      .command = std::move(command), .environment = current_environment(), .folder = TRY(current_folder())};
  const auto repository = git::find_repository(request.folder);
  if (!repository && repository.error().code != ENOENT) return tl::unexpected(repository.error());
  // A home that is kept in git does not make every folder in it part of one task.
  const bool own = repository && repository->worktree != real_path(variable("HOME")).value_or("");
  request.worktree = own ? repository->worktree : request.folder;
  for (auto* paths : {&boundary.read, &boundary.write, &boundary.hide}) {
    for (auto& path : *paths) path = path_join(request.folder, path);
  }
  request.boundary = std::move(boundary);
  if (auto state = state_folder(request.environment)) {
    request.unseen.push_back(std::move(*state));
  } else if (state.error().code == EACCES) {
    // It lies in a closed folder. From its spelling, the layout can tell whether the lane could open that.
    auto spelled = variable("LANEKEEP_HOME");
    if (const auto base = variable("XDG_STATE_HOME"); spelled.empty() && !base.empty())
      spelled = base + "/lanekeep";
    if (!spelled.empty()) request.unseen.push_back(path_join(request.folder, spelled));
  }
  return request;
}

}  // namespace lanekeep::guard
