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

void EventPrinter::take(const run::Event& event) {
  if (const auto* output = std::get_if<run::Output>(&event)) {
    auto& held = held_[output->stream];
    held += output->bytes;
    send(output->stream, whole_characters(held));
  }
  if (const auto* seen = std::get_if<record::Event>(&event)) {
    auto fields = record::encode(*seen);
    Json line{{"event", fields.at("type")}};
    fields.erase("type");
    line.update(fields);
    print_event(line);
  }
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
