// The input is what a client sends first in a tunnel.
#include "broker/server/tls_hello.hpp"

#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::tls_hello {
namespace {

using broker::Hello;

std::string counted(int width, std::string_view bytes) {
  return concat(big_endian(bytes.size(), width), bytes);
}

std::string_view take(std::string_view& bytes, std::size_t count) {
  REQUIRE(count <= bytes.size(), "a hello that is cut short was accepted");
  const auto taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::string_view take_counted(std::string_view& bytes, int width) {
  std::size_t length = 0;
  for (const unsigned char byte : take(bytes, width)) length = length << 8 | byte;
  return take(bytes, length);
}

// Every name that a server could find in an accepted hello, by RFC 8446's layout.
Strings plain_names(std::string_view records) {
  std::string handshake;
  const auto whole = [&] {
    return handshake.size() >= 4 && big_endian(handshake.size() - 4, 3) >= handshake.substr(1, 3);
  };
  while (!whole()) {
    const bool is_handshake = take(records, 3)[0] == 22;
    const auto content = take_counted(records, 2);
    if (is_handshake) handshake += content;
  }
  std::string_view message = handshake;
  REQUIRE(take(message, 1) == "\1");
  auto hello = take_counted(message, 3);
  take(hello, 2 + 32);
  for (const int width : {1, 2, 1}) take_counted(hello, width);
  Strings names;
  for (auto extensions = hello.empty() ? hello : take_counted(hello, 2); !extensions.empty();) {
    const bool is_name = take(extensions, 2) == "\0\0"s;
    auto content = take_counted(extensions, 2);
    if (!is_name) continue;
    for (auto list = take_counted(content, 2); !list.empty();) {
      take(list, 1);
      names.emplace_back(take_counted(list, 2));
    }
  }
  return names;
}

Hello read(const std::vector<std::string_view>& pieces) {
  broker::HelloReader reader;
  for (const auto piece : pieces) {
    if (const auto& hello = reader.feed(piece); hello.kind != Hello::kIncomplete) return hello;
  }
  return {};
}

void check(std::string_view input) {
  const auto hello = read({input});
  const auto pieced = read(pieces_of(input, 24));
  REQUIRE(pieced.kind == hello.kind && pieced.server_name == hello.server_name);
  REQUIRE(hello.kind != Hello::kNotTls || input[0] != 22);
  if (hello.kind != Hello::kTls) return;
  REQUIRE(plain_names(input) == (hello.server_name ? Strings{*hello.server_name} : Strings{}));
}

Strings seeds() {
  const auto hello = [](const std::string& extensions) {
    return '\1' + counted(3, concat("\3\3", std::string(32, 'r'), counted(1, "id"),
                                    counted(2, "\x13\1\xC0\x2F"), counted(1, "\0"s), counted(2, extensions)));
  };
  const auto record = [](std::string_view content) { return "\x16\3\1" + counted(2, content); };
  const auto names = [](const std::string& list) { return "\0\0"s + counted(2, counted(2, list)); };
  const auto one = '\0' + counted(2, "docs.example.com");
  const auto named = hello(names(one) + "\0\x2B"s + counted(2, counted(1, "\3\4")));
  return {record(named),
          record(named.substr(0, 50)) + record(named.substr(50)),
          "\x15\3\3\0\2\1\x5A"s + record(named),
          record(hello("")),
          record(hello(names(one + one))),
          record(hello(names(one) + names(one))),
          "SSH-2.0-client\r\n"};
}

const Registration kTarget{"tls_hello",
                           {check, seeds, "\x16\3\1 \x16\3\3 \x15\3\3 \x14\3\3 \x17\3\3 \xFE\x0D"}};

}  // namespace
}  // namespace lanekeep::fuzz::tls_hello
