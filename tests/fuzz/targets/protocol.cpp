// The input is all that a lane sends on its channel. It is also read as the broker's words, and as a plan.
#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>

#include "common/wire/words.hpp"
#include "lane/relay/relay.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::protocol {
namespace {

using wire::FrameType;
constexpr std::uint16_t kPort = 3128;

struct Witness final : run::Observer {
  bool started = false;
  std::string events;

  Result<> ready(const wire::Contract& contract) override {
    REQUIRE(!std::exchange(started, true));
    for (const auto& line : split(wire::describe(contract), '\n')) REQUIRE(printable(line) == line);
    return {};
  }
  void output(std::uint32_t stream, std::string_view bytes) override {
    REQUIRE(started && (stream == wire::kOutputStream || stream == wire::kErrorStream));
    events += concat("output ", stream, ' ', bytes, '\n');
  }
  void refusal(std::string_view line) override {
    REQUIRE(started);
    events += concat("refusal ", line, '\n');
  }
  void connection(UniqueFd socket, std::uint16_t port) override {
    REQUIRE(started && port == kPort);
    sockets.push_back(std::move(socket));
  }

  std::vector<UniqueFd> sockets;
};

// What the host makes of the pieces. A packet socket hands them over one a read.
std::string relayed(const std::vector<std::string_view>& pieces) {
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()) == 0);
  const UniqueFd lane(ends[1]);
  for (const auto piece : pieces)
    REQUIRE(::write(lane.get(), piece.data(), piece.size()) == std::ssize(piece));
  ::shutdown(lane.get(), SHUT_WR);
  static const auto nothing = sure(open_file("/dev/null", O_RDWR));
  Witness witness;
  const auto outcome = run::relay({UniqueFd(ends[0]), Child(0)}, {.broker_ports = {kPort}}, witness,
                                  {.fds = {nothing.get(), nothing.get(), nothing.get()}});
  // The relay took these over, and Ctrl-C should still end the fuzzer.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  if (!outcome) return witness.events + "failed";
  REQUIRE(witness.started && outcome->status >= 0 && outcome->status <= 255);
  return concat(witness.events, static_cast<int>(outcome->ending), ' ', outcome->status, outcome->reason);
}

void check_frames(std::string_view input) {
  std::string written;
  auto rest = input;
  while (const auto frame = wire::take_frame(rest).value_or(std::nullopt))
    wire::append_frame(written, *frame);
  REQUIRE(concat(written, rest) == input);
}

void check_words(std::string_view input) {
  std::string written;
  std::string rest(input);
  while (const auto words = wire::take_words(rest).value_or(std::nullopt))
    written += wire::encode_words(*words);
  REQUIRE(written + rest == input);
}

void check(std::string_view input) {
  check_frames(input);
  check_words(input);
  if (const auto plan = wire::decode_plan(input)) {
    REQUIRE(encode(sure(wire::decode_plan(encode(*plan)))) == encode(*plan));
  }
  const auto whole = relayed(pieces_of(input, SIZE_MAX));
  const auto pieced = relayed(pieces_of(input, 8 + input.size() / 8));
  REQUIRE(whole == pieced, whole, " against ", pieced);
}

Strings seeds() {
  const auto started = [](const std::vector<wire::Frame>& frames) {
    std::string bytes;
    wire::append_frame(bytes,
                       {FrameType::kReady, 0, R"({"git":{"status":"enforced","by":"a","detail":"b"}})"});
    for (const auto& frame : frames) wire::append_frame(bytes, frame);
    return bytes;
  };
  return {
      started({{FrameType::kData, 1, "out"}, {FrameType::kEnd, 1}, {FrameType::kOutcome, 3}}),
      started({{FrameType::kRefusal, 0, "{}"}, {FrameType::kSuspended}, {FrameType::kOutcome, 0x189, "why"}}),
      started({{FrameType::kConnection, 16, "3128"},
               {FrameType::kData, 16, "GET"},
               {FrameType::kCredit, 16, "0"},
               {FrameType::kRefuse, 16},
               {FrameType::kEnd, 16},
               {FrameType::kFailure, 0, "lost"}}),
      wire::encode_words({"exec", "gh", ""}),
      encode(wire::Plan{.command = {"true"}, .environment = {{"A", "b"}}, .terminal = wire::Terminal{}})};
}

const Registration kTarget{"protocol", {check, seeds, R"(3128 262144 "partial" "off" \u001b)"}};

}  // namespace
}  // namespace lanekeep::fuzz::protocol
