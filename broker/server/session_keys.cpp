// Requests that are given a brokered key, a sign-in or an endpoint's fields.
#include "broker/announcement.hpp"
#include "broker/server/placeholder.hpp"
#include "broker/server/renewal.hpp"
#include "broker/server/session_steps.hpp"
#include "broker/server/web_tools.hpp"
#include "common/git/wildcard.hpp"
#include "envscrub/spellings.hpp"

namespace lanekeep::broker {
namespace {

// One request's share of the memory that screened requests may take.
class HeldBytes {
 public:
  explicit HeldBytes(std::atomic<std::size_t>& total) : total_(total) {}
  HeldBytes(const HeldBytes&) = delete;
  HeldBytes& operator=(const HeldBytes&) = delete;
  ~HeldBytes() { total_ -= own_; }

  bool grow_to(std::size_t size) {
    return (total_ += size - std::exchange(own_, size)) <= kMostHeldForScreening;
  }

 private:
  std::atomic<std::size_t>& total_;
  std::size_t own_ = 0;
};

}  // namespace

// Nothing in the request has a say in where the key goes.
Served Session::serve_brokered(std::uint16_t port, const std::string& target) {
  const auto found = context_.brokered.find(port);
  if (found == context_.brokered.end()) return refuse(403, "port ", port, " is not the broker's");
  const auto& brokered = found->second;
  const auto& head = request_->head();
  if (head.method == "CONNECT" || head.method == "TRACE") return refuse(405, head.method, " is not brokered");
  if (!target.starts_with('/')) return refuse(400, "this is a base URL, not a proxy");
  const auto& secret = *brokered.party.secret;
  if (secret.credential == Credential::kEndpoint) return serve_endpoint(brokered, target);
  if (!stays_under(target, brokered.upstream.target)) {
    const Ruling ruling{.reason = "the request's path is not under " + brokered.upstream.target};
    return tl::unexpected(deny(context_, brokered.party, brokered.upstream.to.text(), ruling));
  }
  if (secret.credential == Credential::kSignIn) return serve_signed_in(brokered, target);
  const auto add_key = [&](Head& request) {
    return swap_placeholder(request, placeholder_of(secret), brokered.key) ? secret.name : "";
  };
  return forward_brokered(brokered, target, {brokered.spellings, add_key});
}

Served Session::forward_brokered(const BrokeredKey& brokered, const std::string& target, const Key& key) {
  auto request = outgoing(brokered.upstream, target);
  const auto& secret = *brokered.party.secret;
  if ((secret.screening == Screening::kNone && !secret.is_for_a_model) || wants_websocket())
    return forward(brokered.party, brokered.upstream, std::move(request), key);
  return forward_screened(brokered, std::move(request), key);
}

// The older transport of MCP has the server name a second path, for the client's messages.
Served Session::serve_endpoint(const BrokeredKey& brokered, const std::string& target) {
  const auto path = target.substr(0, target.find('?'));
  const bool is_message = request_->head().method == "POST" &&
                          path.find_first_of("%.;\\") == std::string::npos &&
                          git::fits_any("*/message */messages */messages/", path);
  if (target != kEndpointPath && !is_message) return refuse(404, "only ", kEndpointPath, " is here");
  const auto add_fields = [&](Head& request) {
    request.set(brokered.party.secret->fields);
    return brokered.party.secret->name;
  };
  const auto& own = brokered.upstream.target;
  return forward_brokered(brokered,
                          is_message             ? target
                          : own.starts_with('/') ? own
                                                 : '/' + own,
                          {brokered.spellings, add_fields});
}

Served Session::serve_signed_in(const BrokeredKey& brokered, const std::string& target) {
  const auto& secret = *brokered.party.secret;
  const auto sign_in = fresh_sign_in(context_, secret);
  if (!sign_in) return refuse(401, sign_in.error().message);
  const auto add_token = [&](Head& request) {
    request.set(sign_in->fields);
    return swap_placeholder(request, placeholder_of(secret), sign_in->access_token) ? secret.name : "";
  };
  // The agent's next try then has a new token.
  const auto note_answer = [&](const Head& response) {
    if (response.status == 401) (void)fresh_sign_in(context_, secret, sign_in->access_token);
  };
  return forward_brokered(brokered, target,
                          {envscrub::spellings_of(sign_in->access_token), add_token, note_answer});
}

// The server hears nothing of the request until all of it has been read.
Served Session::forward_screened(const BrokeredKey& brokered, Head request, const Key& key) {
  const auto screening = brokered.party.secret->screening;
  if (const auto fit = screening == Screening::kNone ? Result<>() : screen_head(request, screening); !fit)
    return deny_web_tool(brokered, fit.error().message);
  invite_body();
  HeldBytes held(context_.held_bytes);
  std::string body;
  while (!request_->is_done()) {
    if (const auto fed = request_->feed(unread_, body); !fed)
      return refuse(400, "the request's body is malformed: ", fed.error().message);
    if (body.size() > kLongestModelRequest && screening == Screening::kNone)
      return refuse(413, "a request to a model can have at most ", kLongestModelRequest >> 20, " MiB");
    if (body.size() > kLongestModelRequest)
      return deny_web_tool(brokered, concat("a body of over ", kLongestModelRequest >> 20, " MiB"));
    if (!held.grow_to(body.size())) return refuse(503, "too many large requests are under way; try again");
    if (request_->is_done()) break;
    const auto step = client_.read_by(unread_, after(patience().body));
    if (step.kind == Step::kBlocked) return refuse(408, "the request's body stalled");
    if (step.kind != Step::kMoved) return refuse(400, "the request's body was cut short");
  }
  if (screening == Screening::kNone && !body.empty())
    return forward_metered(brokered, std::move(request), key, std::move(body));
  if (const auto fit = screen_body(body); !fit) return deny_web_tool(brokered, fit.error().message);
  if (body.empty()) return forward(brokered.party, brokered.upstream, std::move(request), key);
  // The server must read it as it was read here, and not as a form or in another character set.
  request.remove("content-type");
  request.fields.push_back({"Content-Type", "application/json"});
  return forward_metered(brokered, std::move(request), key, std::move(body));
}

Served Session::forward_metered(const BrokeredKey& brokered, Head request, const Key& key, std::string body) {
  const auto path = request.target.substr(0, request.target.find('?'));
  const bool is_free = path.find_first_of("%;#") == std::string::npos &&
                       git::fits_any("*/messages/count_tokens */responses/input_tokens *:countTokens", path);
  if (!brokered.party.secret->is_for_a_model || is_free)
    return forward(brokered.party, brokered.upstream, std::move(request), key, std::move(body));
  // The agents try again after most other statuses.
  if (const auto admitted = context_.meter.admit(); !admitted) return refuse(400, admitted.error().message);
  const auto turn = offers_tools(body) ? context_.meter.begin_turn() : 0;
  const auto size = body.size();
  UsageReader usage;
  bool was_accepted = false;
  auto counting = key;
  counting.on_body = [&](std::string_view piece) { usage.feed(piece); };
  counting.on_answer = [&](const Head& response) {
    was_accepted = response.status < 300;
    if (key.on_answer) key.on_answer(response);
  };
  // It is counted before the client has the reply's end, and can send its next request.
  bool is_counted = false;
  counting.on_end = [&] {
    if (was_accepted && !std::exchange(is_counted, true)) context_.meter.add(turn, usage.result(size));
  };
  auto served = forward(brokered.party, brokered.upstream, std::move(request), counting, std::move(body));
  counting.on_end();
  return served;
}

Served Session::deny_web_tool(const BrokeredKey& brokered, const std::string& what) {
  const auto reason = concat("web tools are off, and the request has ", what);
  context_.events.record(Event("connection")
                             .text("to", brokered.upstream.to.text())
                             .allowed(false)
                             .text("reason", reason)
                             .text("secret", brokered.party.secret->name)
                             .text("flag", kWebToolsFlag));
  return tl::unexpected(Refusal{
      403, concat(reason, ". Do not try it again. The operator can allow it with: lane run ", kWebToolsFlag),
      kWebToolsFlag});
}

}  // namespace lanekeep::broker
