#include "vmctl/guest.hpp"

#include "common/host/exchange.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/transfer_layout.hpp"
#include "image/builder/layer.hpp"
#include "vmctl/host.hpp"
#include "vmctl/post_mortem.hpp"

namespace lanekeep::vm {
namespace {

constexpr int kSshFailure = 255;

constexpr std::array kSshOptions{
    "BatchMode=yes",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "GSSAPIAuthentication=no",
    // The port is open to every user of the host, and any of them could have been first to listen on it.
    "StrictHostKeyChecking=yes",
    "HostKeyAlias=guest",
    "GlobalKnownHostsFile=/dev/null",
    "UpdateHostKeys=no",
    // One handshake for each user, and not for each command.
    "ControlMaster=auto",
    "ControlPersist=yes",
    // A guest that hangs is given up after two minutes.
    "ConnectTimeout=120",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=8",
    "LogLevel=ERROR",
};

std::string name_of_user(GuestUser user) { return user == GuestUser::kRoot ? "root" : "agent"; }

}  // namespace

Environment guest_environment(GuestUser user, const Environment& host) {
  const bool root = user == GuestUser::kRoot;
  Environment environment{
      {"PATH", root ? "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin" : "/usr/local/bin:/usr/bin:/bin"},
      {"HOME", root ? "/root" : "/var/lib/lanekeep/agent"},
      {"USER", name_of_user(user)},
      {"LOGNAME", name_of_user(user)},
      {"SHELL", "/bin/bash"},
      {"LANG", "C.UTF-8"},
      {"LANEKEEP_REAL_GIT", image::kGuestRealGit}};
  if (const auto terminal = variable(host, "TERM"); !terminal.empty()) environment["TERM"] = terminal;
  // The guest has no other locales, and programs complain of one that is missing.
  if (const auto language = variable(host, "LANG"); language == "C" || language == "POSIX") {
    environment["LANG"] = language;
  }
  return environment;
}

Program ssh_program(const Entry& entry, GuestUser user, const Strings& command) {
  const auto& layout = entry.layout;
  Strings argv{"ssh", "-F", "/dev/null", "-T", "-e", "none", "-i", layout.ssh_key()};
  for (const auto* option : kSshOptions) argv.push_back(concat("-o", option));
  argv.insert(argv.end(),
              {"-oUserKnownHostsFile=" + layout.known_hosts(),
               concat("-oControlPath=", layout.home(), "/_ssh-", name_of_user(user)), "-p",
               concat(entry.ssh_port), name_of_user(user) + "@127.0.0.1", "exec " + shell_join(command)});
  withhold_inherited_descriptors();
  // It reads what the guest sends, so it too runs as the VM's account.
  return run_as(entry.account, {.argv = argv, .environment = Environment{{"PATH", variable("PATH")}}});
}

Result<Supervisor> start_supervisor(const Entry& entry, GuestUser user) {
  auto [ours, theirs] = TRY(make_socket_pair());
  // Only root can enter the image's mounts. It is the agent again before anything runs there.
  auto ssh = entry.interior && user == GuestUser::kAgent
                 ? ssh_program(entry, GuestUser::kRoot, {image::kRootHelper, "supervise"})
                 : ssh_program(entry, user, {kGuestProgram, "supervise"});
  ssh.streams = {theirs.get(), theirs.get(), -1};
  auto process = TRY(spawn(ssh));
  return Supervisor{std::move(ours), std::move(process)};
}

Result<> exchange(const Entry& entry, GuestUser user, const Strings& command,
                  const std::function<Result<>(int)>& talk) {
  return exchange(entry, TRY(start_client(ssh_program(entry, user, command))), talk);
}

Result<> exchange(const Entry& entry, StartedClient ssh, const std::function<Result<>(int)>& talk) {
  return lanekeep::exchange(std::move(ssh), talk, [&](int status, const auto& complaints) {
    if (status == kSshFailure) return explained(entry, {"the connection to the VM was lost", EPIPE});
    return Error{complaints.empty() ? concat("the guest failed with status ", status) : complaints,
                 status == wire::layout::kPathTaken ? EEXIST : 0};
  });
}

}  // namespace lanekeep::vm
