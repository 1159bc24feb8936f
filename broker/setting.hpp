// All that one lane's broker is told, and its form on the way from `lane` to lane-broker.
#pragma once

#include <chrono>

#include "broker/rules.hpp"
#include "common/sys/environment.hpp"

namespace lanekeep::broker {

struct Patience {
  std::chrono::milliseconds request = std::chrono::seconds(10);  // For a request's head, or a TLS hello.
  std::chrono::milliseconds body = std::chrono::seconds(60);  // For a body's next byte, or the next request.
  std::chrono::milliseconds approval = std::chrono::minutes(2);  // For the operator.
  std::chrono::milliseconds command = std::chrono::minutes(10);  // For an on-demand command.
};

struct Setting {
  Rules rules;
  std::string worktree;  // On the host. No on-demand command is run from inside it.
  Strings unseen;        // As in the plan, for on-demand commands.
  Strings redact;        // RE2 patterns, for those commands' output.
  std::string scratch;   // A private folder that the lane cannot see.
  Strings writable;      // What else the lane can write on the host; treated as the work tree is.
  Patience patience;
  Environment environment = current_environment();  // The operator's, unscrubbed.
  std::string program;                              // lane-broker; empty for this install's.
  // Every key that the lane was ever given. Those that `rules` lacks are not served, but are kept from it all
  // the same. The broker's process is not told of them.
  std::vector<Secret> withheld;
  std::uint64_t max_tokens = 0;  // 0 is no limit.
};

// "For the lane" covers every command that matches the same binding.
enum class Decision { kNo, kOnce, kForLane };

// The first word of each message from `lane` (see common/wire/words.hpp).
namespace control {
inline constexpr const char* kListener = "listener";                   // Then the port; with a descriptor.
inline constexpr const char* kConnection = "connection";               // Then the port; with a descriptor.
inline constexpr const char* kDirectListener = "direct-listener";      // Then NAME:PORT; with a descriptor.
inline constexpr const char* kDirectConnection = "direct-connection";  // The same.
// Then the destination and the purpose; with a descriptor, which is closed once the order holds.
inline constexpr const char* kAllow = "allow";
inline constexpr const char* kDeny = "deny";
inline constexpr const char* kDecision = "decision";  // Then the request's id and the decision.
inline constexpr const char* kRelease = "release";    // Then the number of a request that begins a turn.
}  // namespace control

// The message that comes before those.
struct Setup {
  Setting setting;
  Strings keys;  // One for each secret; empty where it is not brokered.
};
Strings encode(Setup setup);
Result<Setup> decode_setup(const Strings& words);

}  // namespace lanekeep::broker
