// Reaching a booted VM, over ssh.
#pragma once

#include <functional>

#include "common/host/exchange.hpp"
#include "common/host/supervisor.hpp"
#include "vmctl/entry.hpp"

namespace lanekeep::vm {

inline constexpr const char* kGuestProgram = "/usr/local/libexec/lanekeep/lane-guest";
inline constexpr const char* kGuestPrivateRoot = "/var/lib/lanekeep/lane";
inline constexpr const char* kGuestTransferState = "/var/lib/lanekeep/transfer";
inline constexpr const char* kGuestWorkFolder = "/work";

enum class GuestUser { kAgent, kRoot };

// The variables that every command in a guest starts with. Of `host`, only TERM and LANG play a part.
Environment guest_environment(GuestUser user, const Environment& host);

// An ssh that runs `command` in the guest. Its status of 255 proves nothing, and nor does 0 by itself.
Program ssh_program(const Entry& entry, GuestUser user, const Strings& command);

Result<Supervisor> start_supervisor(const Entry& entry, GuestUser user);

// Runs `command` in the guest while `talk` writes its stdin or reads its stdout, through the socket that it
// is given. If the command fails, the error has its words, and the code EEXIST for the status 73.
Result<> exchange(const Entry& entry, GuestUser user, const Strings& command,
                  const std::function<Result<>(int)>& talk);
// The same for an `ssh_program` that has been started.
Result<> exchange(const Entry& entry, StartedClient ssh, const std::function<Result<>(int)>& talk);

}  // namespace lanekeep::vm
