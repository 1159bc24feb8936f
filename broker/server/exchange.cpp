#include "broker/server/exchange.hpp"

#include <poll.h>

#include <algorithm>

namespace lanekeep::broker {
namespace {

// A model may think for many minutes before its first byte.
constexpr auto kLongestSilence = std::chrono::minutes(30);

}  // namespace

Exchange::Exchange(Client client, Link& link, const Strings& spellings, const Patience& patience)
    : client_(std::move(client)),
      link_(link),
      patience_(patience),
      mask_(spellings),
      masking_(!spellings.empty()) {}

tl::expected<Exchange::Reusable, Refusal> Exchange::run(Head head) {
  request_framing_ =
      client_.body ? Framing{.length = client_.body->size()} : Framing::of(client_.request.head());
  request_framing_.describe_in(head);
  to_server_ = std::exchange(client_.body, {}).value_or("").insert(0, head.text());
  expect_response();

  const auto stop = [&](const Refusal& refusal) -> tl::expected<Reusable, Refusal> {
    if (client_answered_) return Reusable::kNeither;
    return tl::unexpected(refusal);
  };
  if (client_.request.is_done() && client_has_left()) return Reusable::kNeither;
  while (true) {
    const auto request = advance_request();
    if (!request) return stop(request.error());
    const auto response = advance_response();
    if (!response) return stop(response.error());
    if (diverted_) return Reusable::kClient;
    if (response->kind == Step::kEnd) break;
    if (request->kind == Step::kMoved || response->kind == Step::kMoved) continue;

    const bool owes_body = request->kind == Step::kBlocked && to_server_.empty();
    const bool writing = request->kind == Step::kBlocked && !to_server_.empty();
    const bool watching =
        client_.request.is_done() && !client_is_silent_ && client_.unread.size() < kLongestHead;
    const short hang_up = watching ? POLLIN : 0;
    std::array<pollfd, 3> waits{{{client_.stream.fd(), owes_body ? request->wait_for : hang_up},
                                 {writing ? link_.stream.fd() : -1, request->wait_for},
                                 {link_.stream.fd(), response->wait_for}}};
    const bool client_is_late = owes_body && !client_answered_;
    if (!wait_for_any(waits, client_is_late ? after(patience_.body) : after(kLongestSilence))) {
      return stop(client_is_late ? Refusal{408, "the request's body stalled"}
                                 : Refusal{504, "the server did not answer"});
    }
    if (!owes_body && waits[0].revents != 0 && (!watching || client_has_left())) return Reusable::kNeither;
  }
  if (!client_stays_ || !client_.request.is_done()) return Reusable::kNeither;
  const bool is_clean = !request_cut_ && to_server_.empty() && link_.unread.empty();
  return is_clean && response_->keeps_alive() ? Reusable::kBoth : Reusable::kClient;
}

// A client that has closed looks like one that has only finished sending, until it is written to: then it
// resets the connection. Before the answer starts, its first byte can be sent for that, being always the
// same.
bool Exchange::client_has_left() {
  if (client_.unread.size() >= kLongestHead) return false;
  const auto step = client_.stream.read(client_.unread);
  if (step.kind == Step::kMoved || step.kind == Step::kBlocked) return false;
  client_is_silent_ = true;
  return step.kind == Step::kBroken || client_answered_ || !client_.stream.send_ahead('H');
}

Exchange::Progress Exchange::advance_request() {
  auto& request = client_.request;
  if (request_cut_) return Step{Step::kEnd};
  if (!request.is_done() && to_server_.size() < kLongestHead) {
    std::string body;
    const auto fed = request.feed(client_.unread, body);
    if (!fed) return tl::unexpected(Refusal{400, "the request's body is malformed: " + fed.error().message});
    request_framing_.append(to_server_, body);
    if (request.is_done()) request_framing_.append_end(to_server_);
  }
  if (!to_server_.empty()) {
    const auto step = link_.stream.write(std::string_view(to_server_).substr(sent_));
    // Taking each piece off the front of a whole body would copy the rest over and over.
    sent_ += step.count;
    if (sent_ >= to_server_.size() / 2) to_server_.erase(0, std::exchange(sent_, 0));
    // A server that stops reading may have said why.
    request_cut_ = step.kind == Step::kEnd || step.kind == Step::kBroken;
    return step;
  }
  if (request.is_done()) return Step{Step::kEnd};
  const auto step = client_.stream.read(client_.unread);
  if (step.kind == Step::kMoved || step.kind == Step::kBlocked) return step;
  return tl::unexpected(Refusal{400, "the request's body was cut short"});
}

// kEnd once the whole response has gone to the client.
Exchange::Progress Exchange::advance_response() {
  const auto step = link_.stream.read(link_.unread);
  if (step.kind == Step::kBlocked) return step;
  ignored_ = step.kind != Step::kMoved && !response_started_ && link_.unread.empty();

  Result<> taken = fail("the connection broke");
  if (step.kind == Step::kMoved) taken = take_response();
  if (step.kind == Step::kEnd) taken = response_->feed_end();
  if (!taken) {
    return tl::unexpected(
        Refusal{502, "the server's answer is unusable: " + mask_.masked(taken.error().message)});
  }
  if (diverted_) return step;
  const bool done = response_started_ && response_->is_done();
  if (done) {
    if (at_end_) at_end_();
    response_framing_.append(to_client_, mask_.finish());
    response_framing_.append_end(to_client_);
  }
  client_answered_ = response_started_;
  if (!client_.stream.write_by(to_client_, after(kLongestSilence))) return tl::unexpected(Refusal{});
  to_client_.clear();
  return done ? Step{Step::kEnd} : step;
}

Result<> Exchange::take_response() {
  std::string body;
  while (!response_started_) {
    TRY(response_->feed(link_.unread, body));
    if (!response_->has_head()) return {};
    if (response_->head().status >= 200) {
      diverted_ = diverts_ && diverts_(response_->head());
      if (diverted_) return {};
      TRY(start_response());
    } else {
      expect_response();  // An interim response is dropped.
    }
  }
  TRY(response_->feed(link_.unread, body));
  if (body_reader_) body_reader_(body);
  mask_.apply(body);
  response_framing_.append(to_client_, body);
  return {};
}

Result<> Exchange::start_response() {
  auto head = response_->head();
  const bool has_body = !response_->is_done();
  const auto is_packed = [](const std::string& coding) { return coding != "identity"; };
  if (masking_ && has_body && std::ranges::any_of(head.items("content-encoding"), is_packed)) {
    return fail("it is compressed, though asked not to be, and so cannot be checked for the key");
  }
  const bool client_reads_chunks = client_.request.head().version >= 11;
  response_framing_ = Framing::of(head);
  response_framing_.chunked = has_body && !response_framing_.length && client_reads_chunks;
  client_stays_ = client_reads_chunks && client_.request.keeps_alive();

  head.remove_hop_fields();
  head.reason = mask_.masked(head.reason);
  for (auto& field : head.fields) field = {mask_.masked(field.name), mask_.masked(field.value)};
  response_framing_.describe_in(head);
  if (!client_stays_) head.fields.push_back({"Connection", "close"});
  to_client_ = head.text();
  response_started_ = true;
  return {};
}

void Exchange::expect_response() {
  using Expect = MessageReader::Expect;
  const bool bodiless = client_.request.head().method == "HEAD";
  response_ = MessageReader::make(bodiless ? Expect::kResponseWithoutBody : Expect::kResponse);
}

}  // namespace lanekeep::broker
