#include "guest/sandbox_setup.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/git/host_git.hpp"
#include "common/git/repository.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "common/wire/lane_card.hpp"
#include "envscrub/scrub.hpp"
#include "guard/view/variables.hpp"
#include "guest/container.hpp"
#include "guest/home_files.hpp"

namespace lanekeep::guest {
namespace {

constexpr const char* kToolsFolder = "/lane/bin";
constexpr const char* kMovedGit = "/lane/real/git";
constexpr const char* kSocketName = "refusals";
// Where programs that ignore PATH look for git.
constexpr std::array kUsualGits{"/usr/bin/git", "/usr/local/bin/git", "/bin/git"};
// Where an image keeps the real one, with the shim in its usual place.
constexpr const char* kImageGitFolder = "/usr/lib/lanekeep";

// A script could be a wrapper that calls /usr/bin/git, which in the lane is the shim again.
Result<std::string> git_for_the_shim(const wire::Plan& plan) {
  const auto search_path = concat(variable(plan.environment, "PATH"), ":/usr/bin:", kImageGitFolder);
  const auto git = git::find_git_outside({plan.worktree}, {{"PATH", search_path}}, git::Scripts::kPassedOver);
  return git || !plan.in_container ? git.and_then(real_path) : "";  // An image need not have one.
}

Result<UniqueFd> bind_refusal_socket(const std::string& folder) {
  UniqueFd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // By a relative name, because the folder's own may be too long for a socket address.
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, kSocketName, sizeof address.sun_path - 1);
  if (::chdir(folder.c_str()) != 0 ||
      ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::chdir("/") != 0) {
    return fail_errno("cannot make the refusal socket in ", folder);
  }
  return socket;
}

// Our programs, by the name that each has on the lane's PATH.
Result<std::map<std::string, std::string>> guest_tools() {
  const auto install = TRY(this_install());
  return std::map<std::string, std::string>{{"git", install.libexec("git")},
                                            {"lane-envscrub", install.bin("lane-envscrub")},
                                            {"lane-exec", install.bin("lane-exec")},
                                            {"lane-guard", install.bin("lane-guard")}};
}

// One that the lane is given to write is the host's own.
Strings other_private_temps(const wire::Boundary& boundary) {
  Strings temps{"/var/tmp", "/dev/shm"};
  for (const auto& path : boundary.write) std::erase(temps, real_path(path).value_or(path));
  return temps;
}

// On Fedora and Arch, git's helpers are symlinks to `git`, which the shim covers. Git would meet the shim in
// the middle of a call that has been judged already, so it gets a folder of helpers that lead past.
Result<> relink_helpers(const std::string& git, const std::string& tools_folder, wire::LaneCard& card) {
  const auto leads_to_git = [&](const std::string& path) { return real_path(path).value_or("") == git; };
  for (const auto* place : {"libexec", "lib"}) {
    const auto helpers = concat(parent_of(parent_of(git)), '/', place, "/git-core");
    if (!leads_to_git(helpers + "/git") && !leads_to_git(helpers + "/git-upload-pack")) continue;
    const auto links = tools_folder + "/git-core";
    TRY(make_folders(links));
    for (const auto& name : TRY(list_folder(helpers))) {
      const auto helper = path_join(helpers, name);
      if (::symlink(leads_to_git(helper) ? kMovedGit : helper.c_str(), path_join(links, name).c_str()) != 0)
        return fail_errno("cannot link ", helper);
    }
    card.git_helpers = path_join(wire::kToolsFolder, "git-core");
    break;
  }
  return {};
}

// With a mount namespace, everything gets a fixed place, and the shim covers the usual gits.
Result<> furnish_by_mounts(const std::string& tools_folder, guard::Request& request, wire::LaneCard& card) {
  const auto tools = TRY(guest_tools());
  request.binds.push_back({tools_folder, wire::kToolsFolder});
  for (const auto& [name, path] : tools) request.binds.push_back({path, path_join(kToolsFolder, name)});
  for (const std::string usual : kUsualGits) {
    if (real_path(usual).value_or("") != usual) continue;
    if (usual == card.real_git) {
      TRY(relink_helpers(usual, tools_folder, card));
      request.binds.push_back({std::exchange(card.real_git, kMovedGit), kMovedGit});
    }
    request.binds.push_back({tools.at("git"), usual});
  }
  request.path_first = {kToolsFolder};
  card.home = wire::kPrivateHome;
  card.temp = "/tmp";
  card.other_temps = join(other_private_temps(request.boundary), ":");
  return {};
}

// Without one, everything stays where it is, and only PATH leads to the shim.
Result<> furnish_by_links(const std::string& tools_folder, guard::Request& request, wire::LaneCard& card) {
  const auto tools = TRY(guest_tools());
  const auto bin = tools_folder + "/bin";
  if (request.temp.empty()) request.temp = parent_of(tools_folder) + "/tmp";
  TRY(make_folders(bin));
  TRY(make_folders(request.temp));
  for (const auto& [name, path] : tools) {
    if (::symlink(path.c_str(), path_join(bin, name).c_str()) != 0) return fail_errno("cannot link ", path);
    request.readable.push_back(path);
  }
  request.readable.push_back(tools_folder);
  request.path_first = {bin};
  if (request.in_container) request.environment["LANEKEEP_PATH"] = guard::search_path(request);
  request.environment[wire::kToolsVariable] = tools_folder;
  card.home = request.home;
  card.temp = request.temp;
  return {};
}

}  // namespace

Result<SandboxSetup> set_up_sandbox(const wire::Plan& plan) {
  // Whatever an earlier run made of a private git folder, nothing here reads it.
  const auto own_git = plan.worktree + "/.git";
  const auto repository = TRY(plan.private_git ? git::Repository{plan.worktree, own_git, own_git}
                                               : git::repository_at(plan.worktree));
  guard::Request request{.command = plan.command,
                         .environment = envscrub::scrub(plan.environment, plan.environment_rules),
                         .worktree = plan.worktree,
                         .folder = plan.folder,
                         .boundary = plan.boundary,
                         .private_git = plan.private_git,
                         .home = plan.private_root + "/home",
                         .unseen = plan.unseen,
                         .ports = plan.broker_ports,
                         .terminal = plan.terminal};
  if (plan.in_container) show_image(request);
  TRY(make_folders(request.home));
  auto home_files = plan.home_files;
  home_files.emplace(".config/gh/", "");
  TRY(write_home_files(request.home, home_files));
  TRY(write_home_files(request.home, plan.renewed_files, Existing::kReplace));

  auto folder = TRY(TempFolder::make(plan.private_root + "/live-"));
  const bool mounts =
      (plan.boundary.effort == wire::Effort::kAllOrNothing && !plan.in_container) || guard::can_mount();
  const auto tools_folder = mounts ? folder.path() : folder.path() + "/kit";
  const std::string tools_inside = mounts ? wire::kToolsFolder : tools_folder;
  wire::LaneCard card{.real_git = TRY(git_for_the_shim(plan)),
                      .worktree = repository.worktree,
                      .git_folder = repository.git_folder,
                      .common_folder = repository.common_folder,
                      .refusal_socket = path_join(tools_inside, kSocketName),
                      .broker_port = plan.broker_ports.empty() ? "" : concat(plan.broker_ports.front())};
  if (plan.private_git) card.private_git = "yes";
  TRY(mounts ? furnish_by_mounts(tools_folder, request, card)
             : furnish_by_links(tools_folder, request, card));
  TRY(write_file(path_join(tools_folder, wire::kCardName), encode(card), 0400));
  TRY(write_file(tools_folder + "/brief.md", plan.brief, 0400));
  for (const auto& [name, content] : plan.named_files) {
    TRY(write_file(path_join(tools_folder, name), content, 0400));
    request.environment[name] = path_join(tools_inside, name);
  }
  auto refusals = TRY(bind_refusal_socket(tools_folder));

  request.environment["LANE_NAME"] = plan.lane;
  request.environment["LANE_BRIEF"] = tools_inside + "/brief.md";
  for (const auto& [name, path] :
       {std::pair{"GIT_CONFIG_GLOBAL", "/.gitconfig"}, {"GH_CONFIG_DIR", "/.config/gh"}}) {
    if (!plan.environment_rules.set.contains(name)) request.environment[name] = card.home + path;
  }
  wire::Contract contract{
      {"secrets", wire::Status::kEnforced, "scrubber", "no variable that names or looks like a credential"},
      mounts || card.real_git.empty()
          ? wire::Protection{"shim", wire::Status::kEnforced, mounts ? "PATH, mounts" : "PATH",
                             "git reads pass, the rest is refused"}
          : wire::Protection{"shim", wire::Status::kPartial, "PATH", "/usr/bin/git is the real git"}};
  auto excepted = plan.environment_rules.keep;
  for (const auto& [name, value] : plan.environment_rules.set) {
    if (envscrub::rule_on(name, value, {}).secret) excepted.push_back(name);
  }
  if (!excepted.empty()) contract[0].detail += ", except as kept or set: " + join(excepted, ", ");
  if (plan.private_git) {
    contract[1].detail = "git works in the lane's own repository, and a push from it is refused";
    contract.push_back({"git", wire::Status::kEnforced, "private copy",
                        "the lane has a git folder of its own, and cannot reach yours"});
  }
  if (!plan.copy.tree.empty()) {
    if (!mounts) return fail("--copy needs a mount namespace; see `lane doctor`, or use --worktree");
    request.binds.push_back({plan.copy.stores, wire::kStoresFolder});
    contract.push_back({"copy", wire::Status::kEnforced, "mount namespace",
                        "the lane writes a copy, which lacks what is hidden, and never your checkout"});
  }
  return SandboxSetup{std::move(folder), std::move(refusals), std::move(request), std::move(contract)};
}

}  // namespace lanekeep::guest
