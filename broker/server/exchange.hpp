// One request and its response, each passed on as it comes. The response may start before the request ends.
#pragma once

#include <functional>

#include "broker/server/dial.hpp"
#include "broker/server/key_mask.hpp"
#include "broker/server/message_reader.hpp"

namespace lanekeep::broker {

class Exchange {
 public:
  struct Client {
    Stream& stream;
    std::string& unread;
    MessageReader& request;           // Its head has been read.
    std::optional<std::string> body;  // Where all of that has been read too.
  };
  // What can carry another exchange.
  enum class Reusable { kNeither, kClient, kBoth };

  // `spellings` are masked in the response.
  Exchange(Client client, Link& link, const Strings& spellings, const Patience& patience);

  // `head` is the request as the server is to see it, without framing. A refusal comes only while the
  // client has been sent nothing; a later failure cuts the response short.
  tl::expected<Reusable, Refusal> run(Head head);

  // A response whose head `takes` accepts is the caller's to deal with. The client is sent nothing of it.
  void divert_if(std::function<bool(const Head&)> takes) { diverts_ = std::move(takes); }

  void show_body_to(std::function<void(std::string_view)> reader, std::function<void()> at_end) {
    body_reader_ = std::move(reader);
    at_end_ = std::move(at_end);
  }

  // Whether the server closed the connection without a word.
  [[nodiscard]] bool was_ignored() const { return ignored_; }

 private:
  using Progress = tl::expected<Step, Refusal>;
  Progress advance_request();
  Progress advance_response();
  Result<> take_response();
  Result<> start_response();
  void expect_response();
  bool client_has_left();

  Client client_;
  Link& link_;
  const Patience& patience_;
  KeyMask mask_;
  bool masking_;

  std::function<bool(const Head&)> diverts_;
  std::function<void(std::string_view)> body_reader_;
  std::function<void()> at_end_;
  std::unique_ptr<MessageReader> response_;
  Framing request_framing_;
  Framing response_framing_;
  std::string to_server_;
  std::size_t sent_ = 0;  // Of `to_server_`.
  std::string to_client_;
  bool request_cut_ = false;
  bool response_started_ = false;
  bool client_answered_ = false;
  bool client_stays_ = false;
  bool ignored_ = false;
  bool diverted_ = false;
  bool client_is_silent_ = false;  // It has said that it will send no more.
};

}  // namespace lanekeep::broker
