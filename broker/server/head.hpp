// The head of an HTTP message. The broker never passes on the bytes that it was sent: it writes each head
// and each body's framing afresh, so the two ends cannot read one message in two ways.
#pragma once

#include <cstdint>
#include <optional>

#include "common/sys/environment.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::broker {

struct Field {
  std::string name;
  std::string value;
};

struct Head {
  std::string method;  // Of a request.
  std::string target;
  int status = 0;  // Of a response.
  std::string reason;
  int version = 11;
  std::vector<Field> fields;

  // Names are given in lower case.
  [[nodiscard]] Strings all(std::string_view name) const;
  // The comma-separated items of all those fields, in lower case.
  [[nodiscard]] Strings items(std::string_view name) const;
  void remove(std::string_view name);
  // Each in place of any field of that name.
  void set(const Environment& more);
  // Removes the fields that belong to one connection, the body's framing among them.
  void remove_hop_fields();

  // Always as HTTP/1.1.
  [[nodiscard]] std::string text() const;
};

// Refuses a head whose body could be measured in two ways.
Result<> check_framing(const Head& head);

// How a body is measured: by a length, in chunks, or else by the connection's end.
struct Framing {
  std::optional<std::uint64_t> length;
  bool chunked = false;

  // Of a head that `check_framing` has passed.
  static Framing of(const Head& head);
  void describe_in(Head& head) const;
  void append(std::string& to, std::string_view bytes) const;
  void append_end(std::string& to) const;
};

// An answer from the broker itself, after which the connection closes.
struct Refusal {
  int status = 0;
  std::string message;
  std::string flag;  // Put in the status line too, which is all that clients show of a refused CONNECT.

  [[nodiscard]] std::string text() const;
};

}  // namespace lanekeep::broker
