// The protocol between `lane` and a lane's supervisor: frames of a type, a number and a payload.
//
//   host                         supervisor
//   kPlan                   ->
//                           <-   kReady, or kFailure
//   kStart                  ->
//   streams, kSignal, ...  <->   streams, kRefusal, kConnection, kSuspended, kNeed, ...
//                           <-   kOutcome
//
// common/wire/ holds the messages and small files that pass between lanekeep's programs. A supervisor trusts
// the host's plan; the host trusts nothing that comes back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/sys/result.hpp"

namespace lanekeep::wire {

enum class FrameType : std::uint8_t {
  // For the stream that the number names.
  kData = 1,
  kEnd,     // The sender has no more data.
  kRefuse,  // The sender can take no more: its reader has left.
  kCredit,  // The sender has passed on this many bytes (payload), and can take as many more.
  // From the host.
  kPlan,
  kStart,
  kSignal,       // number: the signal, for the command alone.
  kSignalGroup,  // number: the signal, for its process group.
  kResize,       // number: rows << 16 | columns.
  // From the supervisor.
  kReady,       // payload: the contract, as JSON.
  kFailure,     // payload: the message.
  kRefusal,     // payload: what the shim sent.
  kConnection,  // number: a new stream; payload: the port.
  kSuspended,   // The command was stopped, as by Ctrl-Z.
  kOutcome,     // number: ending << 8 | status; payload: the reason.
  kNeed,        // number: a TerminalNeed, whenever it changes.
  kDebug,       // payload: a line for the diagnostic log, if the plan asks for those.
  kRunning,     // The command's program has taken over its process.
  kResolve,     // number: an id for the answer; payload: a name that the lane has looked up.
  kDirect,      // number: a new stream, or 0 where a socket came along instead; payload: NAME:PORT.
  // From the host again.
  kResolved,  // number: that id; payload: the ports that are open at the name, with spaces between.
  kOpen,      // number: as in kDirect; payload: one of the services below, or a port in the lane.
  // From the supervisor again. Payload, with NULs between: the process, its parent, 1 if all that follows
  // could
  // be read whole, its folder, the program, and the arguments.
  kExec,
};
inline constexpr FrameType kLastFrameType = FrameType::kExec;

// The stream carries a channel of its own, whose plan's command runs beside the lane's.
inline constexpr std::string_view kShellService = "shell";
// The stream gives the ports on which the lane listens, with spaces between, and ends.
inline constexpr std::string_view kPortsService = "ports";

struct Frame {
  FrameType type = FrameType::kData;
  std::uint32_t number = 0;
  std::string_view payload;
};

inline constexpr std::size_t kFrameHeader = 9;
inline constexpr std::size_t kLongestPayload = std::size_t{16} << 20;

inline constexpr std::uint32_t kInputStream = 0;
inline constexpr std::uint32_t kOutputStream = 1;
inline constexpr std::uint32_t kErrorStream = 2;
inline constexpr std::uint32_t kTerminalStream = 3;
inline constexpr std::uint32_t kFirstConnection = 16;
inline constexpr std::uint32_t kFirstOpenedByHost = 1U << 31;

void append_frame(std::string& to, const Frame& frame);

// Takes one frame off the front of `bytes`; its payload points into them. Empty if more must come first.
Result<std::optional<Frame>> take_frame(std::string_view& bytes);

}  // namespace lanekeep::wire
