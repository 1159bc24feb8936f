// Where the client takes the broker for the server itself: a narrowed destination, or a package registry.
#include <poll.h>
#include <sys/socket.h>

#include "broker/server/registry_read.hpp"
#include "broker/server/session_steps.hpp"

namespace lanekeep::broker {

bool Session::is_narrowed(const Destination& to) const {
  const auto leads_there = [&](const auto& entry) {
    return is_served_by_name(*entry.second.party.secret) && entry.second.upstream.to == to;
  };
  return is_lane() && (!requests_for(context_.setting.rules, to).empty() ||
                       std::ranges::any_of(context_.brokered, leads_there));
}

// There is no tunnel to such a server: the broker reads each request, in TLS if that is how the client
// starts.
bool Session::answer_for_narrowed(const Destination& to) {
  constexpr char kTlsHandshake = 0x16;
  char first = unread_.empty() ? '\0' : unread_[0];
  std::array waits{pollfd{client_.fd(), POLLIN}};
  if (unread_.empty() &&
      (!wait_for_any(waits, after(patience().request)) || ::recv(client_.fd(), &first, 1, MSG_PEEK) != 1))
    return false;
  narrowed_ = Url{.tls = first == kTlsHandshake, .to = to};
  if (first != kTlsHandshake ||
      (unread_.empty() && client_.accept_tls(context_.identity, after(patience().request))))
    return true;
  deny(context_, party_, to.text(),
       {.reason = "its requests are limited, and the client did not accept the lane's own authority, which "
                  "is in $SSL_CERT_FILE"});
  return false;
}

// It is a key's if that allows it, and otherwise the lane's own. `forward` has the last word on both.
Served Session::serve_narrowed(const Url& server, const std::string& target) {
  std::optional<std::uint16_t> refusing;
  for (const auto& [port, brokered] : context_.brokered) {
    const auto& secret = *brokered.party.secret;
    if (!is_lane() || !is_served_by_name(secret) || brokered.upstream.to != server.to) continue;
    if (objection_to_request(summary_of(request_->head(), target), secret.requests).empty())
      return serve_brokered(port, target);
    refusing = port;
  }
  if (refusing && requests_for(context_.setting.rules, server.to).empty())
    return serve_brokered(*refusing, target);
  return forward(party_, server, outgoing(server, target), {});
}

RequestSummary Session::summary_of(const Head& request, const std::string& target) const {
  const auto framing = Framing::of(request_->head());
  RequestSummary summary{.method = request.method,
                         .target = target,
                         .has_body = framing.chunked || framing.length.value_or(0) > 0};
  for (const auto& field : request.fields) summary.field_names.push_back(field.name);
  return summary;
}

const Url* Session::registry_at(const Destination& to) const {
  const auto found = std::ranges::find(context_.registries, to, [](const auto& one) { return one.url.to; });
  return is_lane() && found != context_.registries.end() ? &found->url : nullptr;
}

const Url* Session::registry_on_port() const {
  const auto* named = registry_at({"localhost", port_});
  return named != nullptr ? named : registry_at({"127.0.0.1", port_});
}

// From here on the client takes the broker for that server.
bool Session::answer_for(const Url& registry) {
  answering_for_ = &registry;
  return !registry.tls ||
         (unread_.empty() && client_.accept_tls(context_.identity, after(patience().request)));
}

// What is not a read of a registry goes to that server as the lane sent it, with no credential.
Served Session::serve_registry(const Url& server, const std::string& target) {
  if (!target.starts_with('/')) return refuse(400, "this is a package registry, not a proxy");
  auto request = outgoing(server, target);
  const auto* registry =
      request_->is_done() ? registry_read_by(request, server, context_.registries) : nullptr;
  Key key;
  if (registry != nullptr) {
    key = {registry->spellings, [registry](Head& head) {
             head.remove("authorization");
             head.fields.push_back({"Authorization", registry->authorization});
             return "registry token";
           }};
  }
  if (request_->is_done() && is_download(request, server, context_.registries))
    return download(server, std::move(request), key);
  return forward(party_, server, std::move(request), key);
}

// Registries keep their files in cloud storage, where anyone can have a bucket. So that host is not opened:
// the broker asks it for the one URL that the registry gave, in words of its own.
Served Session::download(const Url& server, Head request, const Key& key) {
  std::optional<Url> storage;
  const auto is_redirected = [&](const Head& response) {
    storage = storage_named_by(response, key.spellings);
    if (storage && party_.egress.rule_on(storage->to).allowed) storage.reset();  // The lane can go itself.
    return storage.has_value();
  };
  auto served = forward(party_, server, std::move(request), key, {}, is_redirected);
  for (int hops = 0; storage; ++hops) {
    const auto url = std::move(*storage);
    storage.reset();
    if (hops == kMostRedirects) return refuse(502, "a download has at most ", kMostRedirects, " redirects");
    auto egress = Egress::make({{url.to.text(), "a download that " + server.to.text() + " redirected"}});
    if (!egress) return refuse(502, egress.error().message);
    const Party party{std::move(*egress)};
    Head onward{.method = request_->head().method,
                .target = url.target,
                .fields = {{"Host", url.authority()}, {"Accept-Encoding", "identity"}}};
    served = forward(party, url, std::move(onward), {key.spellings}, {}, is_redirected);
    link_.reset();
  }
  return served;
}

}  // namespace lanekeep::broker
