#include "common/wire/json.hpp"
#include "common/wire/refusal.hpp"

namespace lanekeep::wire {

Result<Refusal> decode_refusal(std::string_view line) {
  const auto json = TRY(parse_json(line));
  return decoding("refusal", [&] {
    return Refusal{.timestamp = json.value("timestamp", ""),
                   .argv = json.at("argv").get<Strings>(),
                   .read_intent = json.value("read_intent", false),
                   .kind = json.value("class", ""),
                   .subcommand = json.value("subcommand", ""),
                   .folder = json.value("folder", ""),
                   .repository = json.value("repository", ""),
                   .parent = json.value("parent", ""),
                   .elsewhere = json.value("elsewhere", false)};
  });
}

}  // namespace lanekeep::wire
