// Written without the JSON library, which keeps the shim small.
#include "common/wire/refusal.hpp"

#include "common/sys/quote.hpp"

namespace lanekeep::wire {

std::string encode(const Refusal& refusal) {
  const auto field = [](std::string_view name, std::string_view value) {
    return concat(",\"", name, "\":", json_quote(value.substr(0, 1024)));
  };
  const auto rest =
      concat(",\"read_intent\":", refusal.read_intent ? "true" : "false", field("class", refusal.kind),
             field("subcommand", refusal.subcommand), field("folder", refusal.folder),
             field("repository", refusal.repository), field("parent", refusal.parent),
             ",\"elsewhere\":", refusal.elsewhere ? "true" : "false");
  auto line = concat("{\"timestamp\":", json_quote(refusal.timestamp), ",\"argv\":[");
  constexpr std::string_view kCut = "],\"argv_cut\":true";
  const std::size_t room = kLongestRefusal - rest.size() - kCut.size() - 8;
  for (const auto& word : refusal.argv) {
    const auto* comma = line.back() == '[' ? "" : ",";
    const auto quoted = json_quote(word);
    if (line.size() + quoted.size() > room) {
      // An escaped byte takes at most six.
      const auto kept = line.size() < room ? (room - line.size()) / 6 : 0;
      return concat(line, comma, json_quote(word.substr(0, kept)), kCut, rest, "}\n");
    }
    line += comma + quoted;
  }
  return concat(line, ']', rest, "}\n");
}

}  // namespace lanekeep::wire
