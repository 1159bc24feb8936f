#include "lane/cli/vm/exec_events.hpp"

#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/frame.hpp"
#include "common/wire/json.hpp"
#include "lane/run/run_result.hpp"

namespace lanekeep::vm {
namespace {

void print_event(const Json& event) { print(to_json_text(event) + '\n'); }

}  // namespace

void EventPrinter::output(std::uint32_t stream, std::string_view bytes) {
  auto& held = held_[stream];
  held += bytes;
  send(stream, whole_characters(held));
}

void EventPrinter::attempt(const std::string& kind, const Json& fields) {
  Json event{{"event", kind}};
  event.update(fields);
  print_event(event);
}

void EventPrinter::finish(const Result<wire::Outcome>& outcome) {
  for (const auto& [stream, held] : held_) send(stream, held.size());
  if (!outcome) return print_event({{"event", "error"}, {"message", outcome.error().message}});
  print_event({{"event", "exit"},
               {"status", outcome->status},
               {"ending", run::ending_name(outcome->ending)},
               {"reason", outcome->reason}});
}

void EventPrinter::send(std::uint32_t stream, std::size_t length) {
  if (length == 0) return;
  auto& held = held_[stream];
  print_event(
      {{"event", stream == wire::kErrorStream ? "stderr" : "stdout"}, {"text", held.substr(0, length)}});
  held.erase(0, length);
}

}  // namespace lanekeep::vm
