// The commands that reach into a lane while it runs, and what they share.
#pragma once

#include <optional>
#include <set>

#include "lane/cli/command.hpp"
#include "lane/registry/registry.hpp"
#include "lane/run/control_socket.hpp"
#include "lane/run/published_ports.hpp"

namespace lanekeep::cli {

Command attach_command();
Command wait_command();
Command shell_command();
Command publish_command();
Command allow_command();
Command deny_command();

// In a lane, which cannot see the operator's lanes, the error says whose commands these are.
Result<registry::Lane> find_for_operator(const std::string& name);

// Waits for a lane that is still starting. Fails with ENOENT once it has ended.
Result<run::Reply> call_running(const registry::Lane& lane, const Strings& request,
                                std::span<const int> descriptors = {});

struct LiveStatus {
  struct Denied {
    std::string to;
    std::uint64_t count = 0;
  };
  bool detached = false;
  std::vector<run::Publication> published;
  std::set<std::uint16_t> listening;  // Only the lane says so.
  std::vector<Denied> denied;

  // The fields that `lane list --json` adds to the lane's entry, each after a comma.
  [[nodiscard]] std::string json_fields() const;
  // "3000 at localhost:8080, 5432"
  [[nodiscard]] std::string ports_in_words() const;
};

// From the reply to control::kStatus.
Result<LiveStatus> read_status(const run::Reply& reply);
// Nothing where the lane's command is not running, or its process is slow to answer.
std::optional<LiveStatus> status_of(const registry::Lane& lane);

}  // namespace lanekeep::cli
