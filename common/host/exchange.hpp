// Talking to a program on another machine, through the client that leads there: ssh, docker or kubectl.
#pragma once

#include <functional>

#include "common/sys/spawn.hpp"

namespace lanekeep {

// Makes the error for an exit status other than 0. `complaints` is the end of stderr, as one line.
using Blame = std::function<Error(int status, const std::string& complaints)>;

// Runs `client` while `talk` writes its stdin or reads its stdout, through the socket that it is given. Where
// both fail, the error is of the one that failed first.
Result<> exchange(Program client, const std::function<Result<>(int)>& talk, const Blame& blame);

// The same in two steps, for a client that is slow to connect and can be started before it is needed.
struct StartedClient {
  UniqueFd socket;
  UniqueFd errors;
  Child process;
};
Result<StartedClient> start_client(Program client);
Result<> exchange(StartedClient client, const std::function<Result<>(int)>& talk, const Blame& blame);

}  // namespace lanekeep
