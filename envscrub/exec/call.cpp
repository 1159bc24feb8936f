#include "envscrub/exec/call.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "common/sys/environment.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/exec_call.hpp"
#include "common/wire/lane_card.hpp"
#include "common/wire/words.hpp"

namespace lanekeep::exec {
namespace {

namespace call = wire::exec_call;

Result<std::uint16_t> broker_port() {
  auto text = variable(call::kPortVariable);
  if (text.empty()) text = wire::read_lane_card().value_or(wire::LaneCard{}).broker_port;
  if (text.empty()) return fail("there is no broker here; this works inside `lane run`");
  const auto port = parse_number(text).value_or(0);
  if (port == 0 || port > UINT16_MAX) return fail(call::kPortVariable, " must be a port number");
  return static_cast<std::uint16_t>(port);
}

}  // namespace

Result<Call> Call::run(const Strings& command) {
  Strings words{call::kRun};
  words.insert(words.end(), command.begin(), command.end());
  return make(words);
}

Result<Call> Call::list() { return make({call::kList}); }

Result<Call> Call::make(const Strings& words) {
  if (wire::encode_words(words).size() > call::kLongest) {
    return fail("the command is longer than ", call::kLongest >> 10, " KiB");
  }
  const auto port = TRY(broker_port());
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  UniqueFd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket || ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return fail_errno("cannot reach the lane's broker");
  }
  TRY(wire::send_words(socket.get(), words));
  return Call(std::move(socket));
}

Result<int> Call::finish(const OnOutput& on_output) const {
  while (true) {
    const auto message = wire::receive_words(socket_.get());
    if (!message || message->words.size() != 2) return fail("the broker stopped before the command ended");
    const auto& kind = message->words[0];
    const auto& text = message->words[1];
    if (kind == call::kExit) return static_cast<int>(parse_number(text).value_or(call::kOwnFailure));
    if (kind == call::kNote) {
      on_output(Output::kErrors, concat("lane-exec: ", printable(text), '\n'));
    } else {
      on_output(kind == call::kOutput ? Output::kStandard : Output::kErrors, text);
    }
  }
}

void Call::cancel() const { ::shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace lanekeep::exec
