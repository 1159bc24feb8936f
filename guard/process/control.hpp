// The messages between the guard's caller and the lane's first process. No command can reach this socket.
#pragma once

#include <optional>
#include <span>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::guard {

enum class Word {
  // To the caller.
  kWantPublicEtc,  // With the lane's user namespace.
  kWantIds,        // For a lane with an engine.
  kFailed,         // `number` is errno.
  kReady,          // With the listeners, the terminal, and then the requests for sockets.
  kStopped,
  kEnded,  // `number` is the status, and `detail` the ending.
  // To the lane.
  kUsersMapped,
  kPublicEtc,  // With a mount, if one could be made.
  kIds,
  kStart,
  kSignal,  // `detail` is the reach.
  // From the entrance.
  kRunning,   // With the socket on which the lane asks for names, if it has a network of its own.
  kLoopback,  // With a visitor's requests for sockets.
  // To the entrance. The first descriptor takes the answer, which is kReady or kFailed.
  kWantSocket,  // `number` is the family.
  kWantTables,  // Of the lane's TCP sockets.
  kVisit,       // With a file that describes the command, and then the streams whose bits are in `number`.
};

struct Note {
  Word word = Word::kFailed;
  int number = 0;
  int detail = 0;
  std::string text;
  std::vector<UniqueFd> descriptors;  // As received.
};

Result<std::pair<UniqueFd, UniqueFd>> make_control_pair();
Result<> send_note(int socket, const Note& note, std::span<const int> descriptors = {});
// Nothing once the other side has gone.
std::optional<Note> receive_note(int socket);

}  // namespace lanekeep::guard
