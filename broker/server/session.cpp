#include "broker/server/session.hpp"

#include "broker/announcement.hpp"
#include "broker/server/on_demand.hpp"
#include "broker/server/session_steps.hpp"
#include "broker/server/tunnel.hpp"
#include "common/sys/inheritance.hpp"

namespace lanekeep::broker {

void Session::run() {
  Served served = direct_ ? connect_client(*direct_, "") : Then::kNextRequest;
  // A client that has asked for nothing would not understand a refusal, unless it speaks HTTP.
  if (!served && direct_ && direct_->port != kHttpPort) return;
  if (const auto* registry = registry_on_port(); registry != nullptr && !answer_for(*registry)) return;
  for (auto wait = patience().request; served == Then::kNextRequest; wait = patience().body) {
    if (unread_.empty() && client_.read_by(unread_, after(wait)).kind != Step::kMoved) return;
    served = serve_next();
  }
  if (!served) client_.write_by(served.error().text(), after(patience().request));
  link_.reset();
  client_.linger();
}

Served Session::serve_next() {
  if (unread_[0] == '\0' && port_ == kProxyPort && is_lane() && answering_for_ == nullptr && !narrowed_) {
    serve_exec_call(context_, client_, unread_);
    return Then::kClose;
  }
  request_ = MessageReader::make(MessageReader::Expect::kRequest);
  const auto deadline = after(patience().request);  // For the whole head, however slowly it drips.
  for (std::string no_body;;) {
    if (const auto fed = request_->feed(unread_, no_body); !fed) {
      return refuse(fed.error().code == E2BIG ? 431 : 400, "the request is refused: ", fed.error().message);
    }
    if (request_->has_head()) return serve(request_->head());
    const auto step = client_.read_by(unread_, deadline);
    if (step.kind == Step::kBlocked) return refuse(408, "the request stalled");
    if (step.kind != Step::kMoved) return refuse(400, "the request was cut short");
  }
}

Served Session::serve(const Head& head) {
  const auto hosts = head.all("host");
  if (hosts.size() > 1) return refuse(400, "the request has more than one Host");
  if (answering_for_ != nullptr) return serve_registry(*answering_for_, head.target);
  if (narrowed_) return serve_narrowed(*narrowed_, head.target);
  if (port_ != kProxyPort) return serve_brokered(port_, head.target);
  if (head.method == "CONNECT") return serve_tunnel(head);

  const auto url = parse_url(head.target);
  if (!url) return refuse(400, "this is the lane's proxy, and ", url.error().message);
  if (!url->user.empty()) return refuse(400, "a user or password belongs in a field, not in the URL");
  if (!hosts.empty() && parse_destination(hosts[0], url->to.port).value_or(Destination{}) != url->to) {
    return refuse(400, "the request's Host is not the one in its URL");
  }
  const auto target = url->target.starts_with('/') ? url->target : '/' + url->target;
  if (is_base_url(url->to)) return serve_brokered(url->to.port, target);
  if (registry_at(url->to) != nullptr) return serve_registry(*url, target);
  return serve_narrowed(*url, target);
}

// A client that ignores NO_PROXY asks the proxy for its own base URL.
bool Session::is_base_url(const Destination& to) const {
  return is_lane() && to.host == "127.0.0.1" && context_.brokered.contains(to.port);
}

Served Session::serve_tunnel(const Head& head) {
  constexpr std::string_view kEstablished = "HTTP/1.1 200 Connection established\r\n\r\n";
  const auto to = parse_destination(head.target, 0);
  if (!to) return refuse(400, "CONNECT takes HOST:PORT: ", to.error().message);
  if (to->port == 0 || !request_->is_done()) return refuse(400, "CONNECT takes HOST:PORT, and no body");
  if (is_base_url(*to)) {
    port_ = to->port;
    return client_.write_by(kEstablished, after(patience().request)) ? Then::kNextRequest : Then::kClose;
  }
  return connect_client(*to, kEstablished);
}

// The client is sent `greeting` once it may go on.
Served Session::connect_client(const Destination& to, std::string_view greeting) {
  const auto greet = [&] {
    return greeting.empty() || client_.write_by(greeting, after(patience().request));
  };
  if (const auto* registry = registry_at(to))
    return greet() && answer_for(*registry) ? Then::kNextRequest : Then::kClose;
  if (is_narrowed(to)) return greet() && answer_for_narrowed(to) ? Then::kNextRequest : Then::kClose;
  auto link = dial(context_, party_, to, Traffic::kOther);
  if (!link) return tl::unexpected(link.error());
  if (!greet()) return Then::kClose;
  run_tunnel(client_, std::move(unread_), *link, patience().request, [&](const Hello& hello) {
    const auto objection = objection_to(hello, to);
    if (!objection.empty()) deny(context_, party_, to.text(), {.reason = objection});
    return objection.empty();
  });
  return Then::kClose;
}

void Session::invite_body() {
  if (lists(request_->head(), "expect", "100-continue") && !request_->is_done())
    client_.write_by("HTTP/1.1 100 Continue\r\n\r\n", after(patience().request));
}

Head Session::outgoing(const Url& url, const std::string& target) const {
  auto request = request_->head();
  request.target = target;
  request.remove_hop_fields();
  request.remove("expect");
  request.remove("host");
  request.fields.insert(request.fields.begin(), {"Host", url.authority()});
  return request;
}

Served Session::forward(const Party& party, const Url& url, Head request, const Key& key,
                        std::optional<std::string> body, const std::function<bool(const Head&)>& diverts) {
  if (wants_websocket()) {
    return refuse(426, "a WebSocket passes only through CONNECT, and with no brokered key");
  }
  const auto requests =
      party.secret != nullptr ? party.secret->requests : requests_for(context_.setting.rules, url.to);
  if (!requests.empty()) {
    const auto objection = objection_to_request(summary_of(request, request.target), requests);
    if (!objection.empty())
      return tl::unexpected(deny(context_, party, url.to.text(), {.reason = objection}));
  }
  const bool reused = can_reuse_link(party, url);
  if (!reused) {
    if (auto opened = open_link(party, url); !opened) return opened;
  }
  if (key.add_to) {
    // An echoed key could not be found in a compressed answer, or in one fetched in pieces.
    for (const auto* name : {"accept-encoding", "range", "if-range"}) request.remove(name);
    request.fields.push_back({"Accept-Encoding", "identity"});
    if (const auto name = key.add_to(request); !name.empty()) {
      context_.events.record(Event("key_use").text("secret", name).text("to", url.to.text()));
    }
  }
  if (const auto& proxy = link_->proxy) {
    request.target.insert(0, "http://" + url.authority());
    authorise_at_proxy(request, *proxy);
  }
  invite_body();

  Exchange exchange({client_, unread_, *request_, std::move(body)}, *link_, key.spellings, patience());
  exchange.divert_if([&](const Head& response) {
    if (key.on_answer) key.on_answer(response);
    return diverts && diverts(response);
  });
  exchange.show_body_to(key.on_body, key.on_end);
  const auto reusable = exchange.run(std::move(request));
  // The server dropped an idle connection just now. Clients know how to retry that, but not a 502.
  if (!reusable && reused && exchange.was_ignored()) return Then::kClose;
  if (!reusable) return tl::unexpected(reusable.error());
  if (*reusable != Exchange::Reusable::kBoth) link_.reset();
  return *reusable == Exchange::Reusable::kNeither ? Then::kClose : Then::kNextRequest;
}

bool Session::can_reuse_link(const Party& party, const Url& url) {
  return link_ && link_party_ == &party && link_url_.to == url.to && link_url_.tls == url.tls &&
         link_->stream.read(link_->unread).kind == Step::kBlocked;
}

Served Session::open_link(const Party& party, const Url& url) {
  link_.reset();
  auto link = dial(context_, party, url.to, url.tls ? Traffic::kOther : Traffic::kPlainHttp);
  if (!link) return tl::unexpected(link.error());
  if (url.tls) {
    link->unread.clear();  // Whatever came before the handshake is not the server's word.
    const auto secured = link->stream.start_tls(url.to.host, after(std::chrono::seconds(30)));
    if (!secured) return refuse(502, "cannot reach ", url.to.text(), ": ", secured.error().message);
  }
  link_ = std::make_unique<Link>(std::move(*link));
  link_party_ = &party;
  link_url_ = url;
  return Then::kNextRequest;
}

void start_session(Context& context, const Party& party, UniqueFd connection, const Arrival& arrival) {
  Stream client(std::move(connection));
  Seat seat(context.open_connections, kMostConnections);
  if (!seat) {
    std::string request;
    client.read(request);  // Left unread, it would turn the close into a reset.
    client.write(Refusal{503, concat("a lane has at most ", kMostConnections, " open connections")}.text());
    return;
  }
  try {
    std::thread([seat = std::move(seat),
                 session = Session(context, party, std::move(client), arrival)]() mutable {
      session.run();
    }).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The host has no thread to spare. The connection closes, and the broker goes on.
  }
}

bool accept_sessions(Context& context, const Party& party, int listener, const Arrival& arrival) {
  // A bounded batch, so that a flood of connections does not starve the caller's other work.
  for (int count = 0; count < 64; ++count) {
    auto connection = accept_cloexec(listener);
    if (connection) {
      start_session(context, party, std::move(connection), arrival);
      continue;
    }
    if (errno == EINVAL || errno == EBADF || errno == ENOTSOCK) return false;
    // Out of descriptors or memory, the listener stays readable; do not spin on it.
    if (errno != EAGAIN && errno != ECONNABORTED) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    break;
  }
  return true;
}

}  // namespace lanekeep::broker
