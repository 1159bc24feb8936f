#include <random>

#include "broker/server/events.hpp"
#include "broker/server/key_mask.hpp"
#include "broker/server/message_reader.hpp"
#include "broker/server/placeholder.hpp"
#include "broker/setting.hpp"
#include "common/wire/words.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::broker {
namespace {

using test::must;

// The head as it would be passed on, the body, and what is left; or the failure.
std::string read_in_pieces(const Strings& pieces) {
  const auto reader = MessageReader::make(MessageReader::Expect::kRequest);
  std::string input;
  std::string body;
  for (const auto& piece : pieces) {
    input += piece;
    if (!reader->feed(input, body) || !reader->feed(input, body)) return "refused";
  }
  return reader->is_done() ? concat(reader->head().text(), body, '|', input) : "unfinished";
}

TEST(Requests, ReadTheSameHoweverTheyAreSplit) {
  const std::string request =
      "POST /a HTTP/1.1\r\nA: b\r\n c\r\nTransfer-Encoding: "
      "chunked\r\n\r\n2;x=y\r\nab\r\n1\r\nc\r\n0\r\nLate: field\r\n\r\nnext";
  const std::string read = "POST /a HTTP/1.1\r\nA: b c\r\nTransfer-Encoding: chunked\r\n\r\nabc|next";
  for (std::size_t first = 0; first < request.size(); ++first) {
    for (auto second = first; second < request.size(); ++second) {
      ASSERT_EQ(read_in_pieces({request.substr(0, first), request.substr(first, second - first),
                                request.substr(second)}),
                read)
          << first << ' ' << second;
    }
  }
}

TEST(Requests, WithNoChunkAtAllMayComeAByteAtATime) {
  const std::string head = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_EQ(read_in_pieces({head, "0", "\r", "\n", "\r", "\n"}), head + '|');
}

TEST(Requests, AreBoundedHoweverSlowlyTheyGrow) {
  Strings head(200, "A: " + std::string(1000, 'x') + "\r\n");
  head[0] = "GET / HTTP/1.1\r\n";
  EXPECT_EQ(read_in_pieces(head), "refused");
  Strings chunk_line(200, std::string(1000, 'x'));
  chunk_line[0] = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;";
  EXPECT_EQ(read_in_pieces(chunk_line), "refused");
}

TEST(Requests, OnceDamagedAreRefusedOrPassedOnInOneReading) {
  std::mt19937 random(1);
  const std::string alphabet("\r\n\r\n :,;\t01ax\0", 14);
  int passed = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string request = "POST /a HTTP/1.1\r\nA: b\r\nContent-Length: 1\r\nC: d\r\n\r\nxxxxxxxxxxxx";
    for (int edit = 0; edit < 2; ++edit)
      request.replace(random() % 50, random() % 2, 1, alphabet[random() % alphabet.size()]);
    const auto read = read_in_pieces({request});
    if (!contains(read, "|")) continue;
    ++passed;
    const auto passed_on = read.substr(0, read.rfind('|'));
    ASSERT_EQ(read_in_pieces({passed_on}), passed_on + '|');
    ASSERT_EQ(std::ranges::count(passed_on.substr(0, passed_on.find("\r\n\r\n")), '\n'),
              std::ranges::count(passed_on.substr(0, passed_on.find("\r\n\r\n")), '\r'));
  }
  EXPECT_GT(passed, 100);
}

TEST(KeyMasks, FindTheKeyAcrossAnySplitAndTouchNothingElse) {
  const Strings spellings{"abab", "bba"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    while (text.size() < 24) text += "abc"[random() % 3];
    auto expected = text;
    for (std::size_t at = 0; at < text.size(); ++at) {
      for (const auto& key : spellings) {
        if (text.compare(at, key.size(), key) == 0) expected.replace(at, key.size(), key.size(), '*');
      }
    }
    KeyMask mask(spellings);
    std::string shown;
    for (std::size_t at = 0; at < text.size();) {
      auto piece = text.substr(at, random() % 6);
      at += piece.size();
      mask.apply(piece);
      shown += piece;
      ASSERT_TRUE(shown.size() == at || text[at - 1] != 'c') << "held back: " << text;
    }
    ASSERT_EQ(shown + mask.finish(), expected) << text;
  }
}

TEST(Paths, StayUnderTheBaseHoweverTheyAreDecoded) {
  for (const auto* target : {"/v1", "/v1/a", "/v1?a=..", "/v1/a..b", "/v1/@scope%2fname"}) {
    EXPECT_TRUE(stays_under(target, "/v1/")) << target;
  }
  for (const auto* target : {"/", "/v10", "//v1", "/v1/..", "/v1/%2e%2E/a", "/v1/..%2fa", "/v1/..\\a",
                             "/v1/%252e./a", "/v1/..;/a"}) {
    EXPECT_FALSE(stays_under(target, "/v1/")) << target;
  }
}

TEST(FloodGates, CloseOnRepeatsAndOpenAgainWithTime) {
  FloodGate gate;
  const auto now = Clock::now();
  const std::string line(1024, 'x');
  int admitted = 0;
  for (int i = 0; i < 5000; ++i) admitted += gate.admits(line, now) ? 1 : 0;
  EXPECT_EQ(admitted, 1025);
  EXPECT_TRUE(gate.admits("new", now));
  EXPECT_TRUE(gate.admits(line, now + std::chrono::seconds(1)));
}

TEST(Setups, SurviveTheWayToTheBrokerByteForByte) {
  broker::Setup setup{.keys = {"", {"\0\xff", 2}}};
  setup.setting.rules = {{{"a.example", "docs"}},
                         {{.name = "A", .commands = {"a *", "b"}, .as_file = true}, {}}};
  setup.setting.worktree = "/not/utf8/\xff";
  auto bytes = wire::encode_words(encode(setup));
  auto words = must(wire::take_words(bytes)).value_or(Strings{});
  const auto decoded = must(decode_setup(words));
  EXPECT_EQ(decoded.keys, setup.keys);
  EXPECT_EQ(decoded.setting.worktree, setup.setting.worktree);
  EXPECT_EQ(decoded.setting.rules.secrets.at(0).commands, setup.setting.rules.secrets[0].commands);
  words[0] = "99.0.0";
  EXPECT_THAT(test::error_of(decode_setup(words)), test::HasSubstr("different builds"));
}

}  // namespace
}  // namespace lanekeep::broker
