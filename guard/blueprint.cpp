#include "guard/blueprint.hpp"

#include <sys/stat.h>

#include <unistd.h>
#include <algorithm>
#include <array>
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/wire/lane_card.hpp"
#include "guard/anchors.hpp"
#include "guard/view/pnpm_store.hpp"

namespace lanekeep::guard {
namespace {

// The mounts decide what can be read. Landlock refuses a second time what they make read-only.
void add_rules_over_mounts(Ruleset& ruleset, const View& view) {
  ruleset.handled = kWriting | kReachHostSocket;
  ruleset.grants.push_back({"/dev", kOverwriting});
  ruleset.grants.push_back({"/dev/mqueue", kOverwriting});
  ruleset.grants.push_back({"/proc", kOverwriting});
  for (const auto& [path, entry] : view.entries()) {
    if (entry.kind == Kind::kWritable || entry.kind == Kind::kScratch)
      ruleset.grants.push_back({path, kWriting});
    if (entry.sockets) ruleset.grants.push_back({path, kReachHostSocket});
  }
}

void add_rules_without_mounts(Ruleset& ruleset, const View& view, const PrivateFolders& folders) {
  ruleset.handled = kReading | kWriting | kReachHostSocket;
  Strings hidden;
  for (const auto& [path, entry] : view.entries()) {
    if (entry.kind == Kind::kHidden) hidden.push_back(path);
  }
  for (const auto& [path, entry] : view.entries()) {
    if (is_within(path, "/lane")) continue;
    const Rights reading = kReading | (entry.sockets ? kReachHostSocket : 0);
    if (entry.kind == Kind::kWritable) ruleset.grants.push_back({path, reading | kWriting});
    if (entry.kind == Kind::kDevice) ruleset.grants.push_back({path, reading | kOverwriting});
    if (entry.kind == Kind::kReadOnly || entry.kind == Kind::kGitFolder)
      ruleset.grant_except(entry.source, reading, hidden);
  }
  ruleset.grants.insert(ruleset.grants.end(), {{"/proc", kReading},
                                               {"/etc", kListFolder},
                                               {"/dev/ptmx", kReading | kOverwriting},
                                               {"/dev/pts", kReading | kOverwriting},
                                               {"/dev/shm", kReading | kWriting},
                                               {folders.home, kReading | kWriting},
                                               {folders.temp, kReading | kWriting}});
}

void add_kernel_rules(Blueprint& blueprint, const Request& request) {
  const auto& features = blueprint.features;
  auto& ruleset = blueprint.ruleset;
  ruleset = {.abi = features.landlock, .scope_signals = true, .scope_abstract_sockets = true};
  // Any file rule forbids mounting, which is all that compat is for.
  const bool nesting = features.mounts && blueprint.profile == wire::Profile::kCompat;
  if (!features.mounts) {
    add_rules_without_mounts(ruleset, blueprint.layout.view, blueprint.private_folders);
  } else if (!nesting) {
    add_rules_over_mounts(ruleset, blueprint.layout.view);
  }
  if (!features.network && !features.in_container) ruleset.only_ports = request.ports;
  if (!features.seccomp) return;
  blueprint.filters.push_back(nesting ? Filter::kCompat : Filter::kStandard);
  if (features.has_closed_network()) return;
  blueprint.filters.push_back(request.ports.empty() && !features.host_loopback ? Filter::kNoInternet
                                                                               : Filter::kTcpOnly);
}

// A machine may leave all names to a service of its own, which the lane cannot reach.
void have_names_asked_by_dns(View& view) {
  const auto real = real_path("/etc/nsswitch.conf");
  if (!real || !view.shows(*real)) return;
  auto lines = split(read_file(*real).value_or(""), '\n');
  const auto hosts = std::ranges::find_if(lines, [](const auto& line) { return line.starts_with("hosts:"); });
  if (hosts == lines.end() || contains(hosts->substr(0, hosts->find('#')), " dns")) return;
  *hosts = "hosts: files dns";
  view.put(*real, {.kind = Kind::kGenerated,
                   .source = join(lines, "\n") + '\n',
                   .why = "has names asked of the lane's own resolver",
                   .folder = false});
}

// Where the file is absent, or a link that leads nowhere, programs ask the loopback anyway.
void point_at_own_resolver(View& view) {
  have_names_asked_by_dns(view);
  const auto real = real_path("/etc/resolv.conf");
  if (!real || !view.shows(*real)) return;
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  // With no list to search, a name that fails would be tried again under this machine's domain.
  view.put(*real, {.kind = Kind::kGenerated,
                   .source = concat("nameserver 127.0.0.1\n", contains(host.data(), ".") ? "search .\n" : ""),
                   .why = "names the lane's own resolver",
                   .folder = false});
}

void confine_root(Blueprint& blueprint) {
  if (!blueprint.features.mounts || !blueprint.layout.identity.root_outside) return;
  // The root of a rootless container is an ordinary user to /proc, but for its own namespaces' settings.
  struct stat proc {};
  if (blueprint.features.has_all_namespaces() && ::stat("/proc", &proc) == 0 && proc.st_uid != 0) return;
  if (blueprint.profile == wire::Profile::kCompat) blueprint.stand_in = StandIn::make(blueprint.layout);
  blueprint.owns_proc = !blueprint.stand_in;
}

void add_probes(Blueprint& blueprint) {
  for (const auto& [path, entry] : blueprint.layout.view.entries()) {
    if (entry.kind == Kind::kWritable && entry.source == path) blueprint.must_write.push_back(path);
    if (entry.kind == Kind::kGitFolder && blueprint.features.mounts) blueprint.must_not_write.push_back(path);
  }
  if (!blueprint.features.mounts) return;
  blueprint.must_not_write.insert(blueprint.must_not_write.end(), {"/", "/lane"});
  if (blueprint.layout.identity.root_outside)
    blueprint.must_not_write.emplace_back("/proc/sys/kernel/core_pattern");
}

LimitSetup limit_setup_for(const Blueprint& blueprint, const Request& request, const Controllers& by_cgroup) {
  const auto& limits = request.boundary.limits;
  const bool mounts = blueprint.features.mounts;
  LimitSetup setup{.limits = limits, .by_cgroup = by_cgroup, .sized_scratch = mounts && limits.disk != 0};
  const bool as_root = blueprint.layout.identity.root_outside && !blueprint.stand_in;
  setup.process_rlimit = limits.processes != 0 && !by_cgroup.processes && mounts && !as_root;
  if (!mounts || !request.home.empty()) setup.measured_folders.push_back(blueprint.private_folders.home);
  if (!mounts) setup.measured_folders.push_back(blueprint.private_folders.temp);
  return setup;
}

}  // namespace

Result<Blueprint> make_blueprint(const Request& request, const Features& features,
                                 const PrivateFolders& folders, const Controllers& by_cgroup) {
  Blueprint blueprint{
      .features = features, .profile = request.boundary.profile, .layout = TRY(make_layout(request))};
  log_view(blueprint.layout.view);
  auto& layout = blueprint.layout;
  blueprint.folder = request.folder.empty() ? layout.worktree : TRY(real_path(request.folder));
  blueprint.private_folders = features.mounts ? PrivateFolders{wire::kPrivateHome, "/tmp"} : folders;
  if (!features.mounts && layout.identity.root_outside) hide_private_files_in_etc(layout.view);
  if (features.mounts &&
      (features.landlock < kLandlockSockets || blueprint.profile == wire::Profile::kCompat)) {
    TRY(hide_host_sockets(layout.view));
  }

  if (request.entrance && features.mounts && features.has_closed_network())
    point_at_own_resolver(layout.view);
  if (features.mounts) place_pnpm_store(layout, request.environment, blueprint.folder);

  // One filesystem for both, so that a file can be renamed or linked from one to the other.
  if (features.mounts && layout.view.is("/var/tmp", Kind::kScratch) &&
      layout.view.is("/tmp", Kind::kScratch) && !layout.view.shows_something_within("/var/tmp")) {
    layout.view.put("/var/tmp", {.kind = Kind::kLink, .source = "/tmp", .folder = false});
  }

  auto& environment = blueprint.environment = lane_environment(request, layout, blueprint.private_folders);
  environment["PWD"] = as_spelled(layout.view, request.environment, blueprint.folder);
  if (features.mounts) environment["USER"] = environment["LOGNAME"] = layout.identity.name;

  if (blueprint.can_shed_mounts()) blueprint.anchored = paths_to_anchor(layout.view);
  confine_root(blueprint);
  add_kernel_rules(blueprint, request);
  add_probes(blueprint);
  blueprint.limits = limit_setup_for(blueprint, request, by_cgroup);
  return blueprint;
}

}  // namespace lanekeep::guard
