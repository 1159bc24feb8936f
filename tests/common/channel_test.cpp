#include "common/wire/channel.hpp"

#include <fcntl.h>

#include "common/wire/plan.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using wire::Channel;
using wire::FrameType;

struct ChannelEnd {
  explicit ChannelEnd(UniqueFd socket)
      : copy(::dup(socket.get())),
        channel(std::move(socket), std::move(copy), [this](const wire::Frame& frame) {
          if (frame.type == FrameType::kData) received[frame.number] += frame.payload.size();
          return Result<>();
        }) {}

  // Adds a sink that nobody reads.
  void add_stuck_sink(std::uint32_t stream) {
    stuck = must(make_pipe());
    must(set_nonblocking(stuck.write.get()));
    channel.add_sink(stream, std::move(stuck.write));
  }

  std::map<std::uint32_t, std::size_t> received;
  Pipe stuck;
  UniqueFd copy;
  Channel channel;
};

TEST(Channel, AStuckStreamIsBoundedAndHoldsUpNoOther) {
  auto [one, other] = must(make_socket_pair());
  ChannelEnd sender(std::move(one));
  ChannelEnd receiver(std::move(other));
  for (const int stream : {1, 2}) sender.channel.add_source(stream, must(open_file("/dev/zero", O_RDONLY)));
  receiver.add_stuck_sink(1);
  receiver.channel.add_sink(2, must(open_file("/dev/null", O_WRONLY)));
  for (int i = 0; i < 500; ++i) {
    must(sender.channel.step({}, 0));
    must(receiver.channel.step({}, 0));
  }
  EXPECT_LE(receiver.received[1], 2 * Channel::kWindow);
  EXPECT_GT(receiver.received[2], 20 * Channel::kWindow);
}

TEST(Channel, APeerThatBreaksTheRulesIsCutOff) {
  const auto frame = [](FrameType type, std::string_view payload) {
    std::string bytes;
    wire::append_frame(bytes, {type, 1, payload});
    return bytes;
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Welcome to the guest!\n", "not a frame"},
      {std::string("\x01\0\0\0\x01\x7f\0\0\0", 9), "more than 16 MiB"},
      {frame(FrameType::kCredit, "1"), "false credit"},
      {frame(FrameType::kData, std::string(Channel::kWindow + 1, 'x')), "overran"},
      {frame(FrameType::kData, "cut short").substr(0, 12), "connection to the lane was lost"},
  };
  for (const auto& [bytes, complaint] : cases) {
    const Workspace space;
    space.write("peer", bytes);
    Channel channel(must(open_file(space.repo() + "/peer", O_RDONLY)), must(open_file("/dev/null", O_WRONLY)),
                    [](const wire::Frame&) { return Result<>(); });
    channel.add_sink(1, must(open_file("/dev/null", O_WRONLY)));
    Result<> step;
    while (step) step = channel.step({}, 0);
    EXPECT_THAT(error_of(step), HasSubstr(complaint));
  }
}

TEST(Plan, AnyBytesSurviveTheWire) {
  wire::Plan plan{
      .command = {"a\xff", ""}, .environment = {{"N\xfe", "\x01"}}, .terminal = wire::Terminal{{50, 132}}};
  plan.boundary.limits.time = std::chrono::minutes(3);
  const auto decoded = must(wire::decode_plan(encode(plan)));
  EXPECT_EQ(decoded.command, plan.command);
  EXPECT_EQ(decoded.environment, plan.environment);
  EXPECT_EQ(decoded.terminal->size.columns, 132);
  EXPECT_EQ(decoded.boundary.limits.time, plan.boundary.limits.time);
  EXPECT_THAT(error_of(wire::decode_plan("junk")), HasSubstr("malformed plan"));
}

}  // namespace
}  // namespace lanekeep::test
