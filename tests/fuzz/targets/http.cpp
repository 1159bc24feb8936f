// The input is a request to the broker, or a server's answer.
#include <algorithm>

#include "broker/destination.hpp"
#include "broker/server/message_reader.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::http {
namespace {

using broker::MessageReader;

struct Message {
  broker::Head head;
  std::string body;
  std::size_t length = 0;  // Of the input that it took.

  // As the broker would pass it on.
  [[nodiscard]] std::string rewritten() const {
    const auto framing = broker::Framing::of(head);
    auto fresh = head;
    fresh.remove_hop_fields();
    framing.describe_in(fresh);
    auto text = fresh.text();
    framing.append(text, body);
    framing.append_end(text);
    return text;
  }
};

std::optional<Message> read(MessageReader::Expect expect, const std::vector<std::string_view>& pieces) {
  const auto reader = MessageReader::make(expect);
  Message message;
  std::string unread;
  for (const auto piece : pieces) {
    unread += piece;
    message.length += piece.size();
    for (std::size_t before = 0; !reader->is_done() && before != unread.size();) {
      before = unread.size();
      if (!reader->feed(unread, message.body)) return std::nullopt;
    }
  }
  if (!reader->is_done() && !reader->feed_end()) return std::nullopt;
  message.head = reader->head();
  message.length -= unread.size();
  return message;
}

// The rules see one spelling of a destination, and it is the one that is dialled.
void check_target(const std::string& target) {
  const auto url = broker::parse_url(target);
  const auto to = url ? url->to : broker::parse_destination(target);
  if (!to) return;
  REQUIRE(sure(broker::parse_destination(to->text())) == *to, to->text());
  REQUIRE(to->host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:") == std::string::npos,
          to->host);
  REQUIRE(broker::percent_decode(broker::percent_encode(target)) == target);
}

void check(std::string_view input) {
  using enum MessageReader::Expect;
  const auto expect = input.starts_with("HTTP/") ? kResponse : kRequest;
  const auto message = read(expect, {input});
  // A refusal forwards nothing whole, so only what is accepted both ways has to agree.
  const auto pieced = read(expect, pieces_of(input, 16));
  if (!message) return;
  const auto sent = message->rewritten();
  REQUIRE(!pieced || (pieced->rewritten() == sent && pieced->length == message->length), sent);

  // The far side reads the same one message, however it finds the ends of lines.
  const auto head = message->head.text();
  const auto lines = std::ssize(message->head.fields) + 2;
  REQUIRE(std::ranges::count(head, '\n') == lines && std::ranges::count(head, '\r') == lines, head);
  const auto again = read(expect, {sent});
  REQUIRE(again && again->rewritten() == sent && again->body == message->body, sent);
  REQUIRE(expect == kResponse || again->length == sent.size(), sent);
  check_target(message->head.target);
}

Strings seeds() {
  return {"CONNECT Docs.Example.com.:443 HTTP/1.1\r\nHost: docs.example.com\r\n\r\n",
          "CONNECT [2001:db8::1]:22 HTTP/1.0\r\n\r\n",
          "GET http://u:p@bücher.example:81/a%20b?c HTTP/1.1\r\nConnection: x, close\r\nX: 1\r\n 2\r\n\r\n",
          "POST http://0xC0.0.513/ HTTP/1.1\r\nContent-Length: 2\r\n\r\nhiGET",
          "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\nhi\r\n0\r\nT: 1\r\n\r\n",
          "HTTP/1.1 200 OK\r\nA: b\r\n\r\nto the end",
          "HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n"};
}

const Registration kTarget{
    "http",
    {check, seeds,
     "\r\n Content-Length: Transfer-Encoding: chunked Upgrade: https:// xn-- ::ffff: 。 101 204"}};

}  // namespace
}  // namespace lanekeep::fuzz::http
