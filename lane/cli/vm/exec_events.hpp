// What `lane vm exec --json` prints: one object a line, each as soon as it is known.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "common/sys/result.hpp"
#include "common/wire/outcome.hpp"
#include "lane/run/events.hpp"

namespace lanekeep::vm {

class EventPrinter {
 public:
  // Prints output, a git call that the shim refused, or an event of the broker's.
  void take(const run::Event& event);
  // The rest of the output, then the last line.
  void finish(const Result<wire::Outcome>& outcome);

 private:
  void send(std::uint32_t stream, std::size_t length);

  std::map<std::uint32_t, std::string> held_;
};

}  // namespace lanekeep::vm
