// How the operator's other commands reach the process that runs a lane.
//
// The socket lies in the lane's folder, which no lane can see. Without a mount namespace a lane could still
// connect to it, since Landlock does not stop that. So a request must start with a key from a file beside it,
// which Landlock does keep from the lane.
//
// A request and its reply are each one list of words. The reply starts with "ok", or with "no" and the
// reason.
#pragma once

#include <poll.h>

#include <chrono>
#include <list>

#include "common/wire/words.hpp"
#include "lane/registry/lane_folder.hpp"

namespace lanekeep::run {

// The first word of a request, after the key. Where the connection has a further use, it is named here.
namespace control {
inline constexpr const char* kAttach = "attach";  // With the keyboard and the screen. Then as in Attachment.
inline constexpr const char* kShell = "shell";    // Then the command. The connection becomes its channel.
inline constexpr const char* kPublish = "publish";  // Then [HOST_PORT:]PORT. Replies with HOST_PORT:PORT.
inline constexpr const char* kAllow = "allow";      // Then the destination and the purpose.
inline constexpr const char* kDeny = "deny";        // Then the destination.
inline constexpr const char* kWarn = "warn";        // Then a text for the operator, from the watcher.
// Replies with JSON. The connection then gives the lane's word on the ports on which it listens.
inline constexpr const char* kStatus = "status";
}  // namespace control

struct Call {
  UniqueFd connection;
  Strings words;  // Never empty.
  std::vector<UniqueFd> descriptors;

  void accept(Strings reply = {}) const;
  void refuse(const std::string& reason) const;
};

class ControlSocket {
 public:
  explicit ControlSocket(registry::LaneFolder folder) : folder_(std::move(folder)) {}
  ControlSocket(const ControlSocket&) = delete;
  ~ControlSocket() { close(); }

  Result<> listen();
  void close();
  // Adds one descriptor, and one for each caller.
  void watch(std::vector<pollfd>& watched) const;
  // Never waits. Takes the descriptors that `watch` added off `polled`, and returns the operator's whole
  // calls.
  std::vector<Call> take_calls(std::span<const pollfd>& polled);

 private:
  struct Caller {
    Call call;
    std::string unread;
  };

  registry::LaneFolder folder_;
  std::string key_;
  UniqueFd listener_;
  std::list<Caller> callers_;
};

struct Reply {
  UniqueFd connection;
  Strings words;  // Those after "ok".
};

// Fails with ENOENT where no command runs in the lane, and with ETIMEDOUT where its process does not answer.
Result<Reply> call_lane(const registry::LaneFolder& folder, const Strings& request,
                        std::chrono::milliseconds patience, std::span<const int> descriptors = {});

}  // namespace lanekeep::run
