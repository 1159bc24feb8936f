// What a run tells whoever listens. The console, the audit log and `lane vm exec --json` are all readers of
// these, and the run itself prints nothing.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/host/notice.hpp"
#include "lane/record/events.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::run {

// The boundary stands, and the command has not run. A listener that fails keeps it from running.
struct Ready {
  wire::Contract contract;
};

// A copy of what the command printed, which has also gone to its streams.
struct Output {
  std::uint32_t stream = 0;
  std::string_view bytes;
};

// A lane's own command is on record, and is about to run.
struct Opening {
  const registry::Lane& lane;
  const wire::Contract& contract;
  Strings warnings;
};

// A lane has its verdict. This comes even where the disk would not take the manifest.
struct Closing {
  const registry::Lane& lane;
  const nlohmann::ordered_json& manifest;
};

// No terminal is attached any more, and the command runs on.
struct Detached {
  const std::string& lane;
};

// What an event refers to lasts only until the listener returns.
using Event = std::variant<Ready, Output, record::Event, Notice, Opening, Closing, Detached>;
using Listener = std::function<Result<>(const Event&)>;

inline Notify notices_to(Listener listener) {
  return [listener = std::move(listener)](const Notice& notice) { (void)listener(notice); };
}

}  // namespace lanekeep::run
