// An on-demand command in a guard of its own. The guard forks, which a program with threads must not do, so
// a helper process (lane-broker again, with kHelperFlag) launches it.
#pragma once

#include "broker/setting.hpp"
#include "common/sys/spawn.hpp"
#include "common/wire/outcome.hpp"

namespace lanekeep::broker {

inline constexpr std::string_view kHelperFlag = "--keyed-command";

// The command ends, and its folder and key file go, when this object or this process does.
class KeyedCommand {
 public:
  // `command` starts with an absolute path. `outputs` become its stdout and stderr; it has no stdin.
  static Result<KeyedCommand> start(const Setting& setting, const Secret& secret, const std::string& key,
                                    const Strings& command, std::array<int, 2> outputs);
  KeyedCommand(KeyedCommand&&) noexcept = default;
  KeyedCommand& operator=(KeyedCommand&&) = delete;
  ~KeyedCommand();

  // The proxy's port in the command's own network.
  [[nodiscard]] int listener() const { return listener_.get(); }
  void close_listener() { listener_.reset(); }
  // Readable when `outcome` will not block.
  [[nodiscard]] int event_fd() const { return channel_.get(); }
  Result<wire::Outcome> outcome();

 private:
  KeyedCommand(Child helper, UniqueFd channel) : helper_(std::move(helper)), channel_(std::move(channel)) {}

  Child helper_;
  UniqueFd channel_;
  UniqueFd listener_;
};

// The helper's main.
int run_helper(int channel);

}  // namespace lanekeep::broker
