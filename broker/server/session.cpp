#include "broker/server/session.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <functional>

#include "broker/announcement.hpp"
#include "broker/server/exchange.hpp"
#include "broker/server/on_demand.hpp"
#include "broker/server/placeholder.hpp"
#include "broker/server/registry_read.hpp"
#include "broker/server/renewal.hpp"
#include "broker/server/tunnel.hpp"
#include "broker/server/web_tools.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/inheritance.hpp"
#include "envscrub/spellings.hpp"

namespace lanekeep::broker {
namespace {

enum class Then { kClose, kNextRequest };
using Served = tl::expected<Then, Refusal>;

template <typename... Parts>
tl::unexpected<Refusal> refuse(int status, const Parts&... parts) {
  return tl::unexpected(Refusal{status, concat(parts...)});
}

bool lists(const Head& head, std::string_view name, std::string_view item) {
  const auto items = head.items(name);
  return std::ranges::find(items, item) != items.end();
}

// What a request may be given on its way out.
struct Key {
  Strings spellings;                         // Masked in the answer.
  std::function<std::string(Head&)> add_to;  // Returns the key's name, if it was added.
  std::function<void(const Head&)> on_answer;
};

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

class Session {
 public:
  Session(Context& context, const Party& party, Stream client, std::uint16_t port)
      : context_(context), party_(party), client_(std::move(client)), port_(port) {}

  void run() {
    Served served = Then::kNextRequest;
    if (const auto* registry = registry_on_port(); registry != nullptr && !answer_for(*registry)) return;
    for (auto wait = patience().request; served == Then::kNextRequest; wait = patience().body) {
      if (unread_.empty() && client_.read_by(unread_, after(wait)).kind != Step::kMoved) return;
      served = serve_next();
    }
    if (!served) client_.write_by(served.error().text(), after(patience().request));
    link_.reset();
    client_.linger();
  }

 private:
  [[nodiscard]] const Patience& patience() const { return context_.setting.patience; }
  [[nodiscard]] bool is_lane() const { return party_.secret == nullptr; }

  Served serve_next() {
    if (unread_[0] == '\0' && port_ == kProxyPort && is_lane() && answering_for_ == nullptr) {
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

  Served serve(const Head& head) {
    const auto hosts = head.all("host");
    if (hosts.size() > 1) return refuse(400, "the request has more than one Host");
    if (answering_for_ != nullptr) return serve_registry(*answering_for_, head.target);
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
    return forward(party_, *url, outgoing(*url, target), {});
  }

  // A client that ignores NO_PROXY asks the proxy for its own base URL.
  [[nodiscard]] bool is_base_url(const Destination& to) const {
    return is_lane() && to.host == "127.0.0.1" && context_.brokered.contains(to.port);
  }

  Served serve_tunnel(const Head& head) {
    constexpr std::string_view kEstablished = "HTTP/1.1 200 Connection established\r\n\r\n";
    const auto to = parse_destination(head.target, 0);
    if (!to) return refuse(400, "CONNECT takes HOST:PORT: ", to.error().message);
    if (to->port == 0 || !request_->is_done()) return refuse(400, "CONNECT takes HOST:PORT, and no body");
    if (is_base_url(*to)) {
      port_ = to->port;
      return client_.write_by(kEstablished, after(patience().request)) ? Then::kNextRequest : Then::kClose;
    }
    if (const auto* registry = registry_at(*to)) {
      const bool open = client_.write_by(kEstablished, after(patience().request)) && answer_for(*registry);
      return open ? Then::kNextRequest : Then::kClose;
    }
    auto link = dial(context_, party_, *to, Traffic::kOther);
    if (!link) return tl::unexpected(link.error());
    if (!client_.write_by(kEstablished, after(patience().request))) return Then::kClose;
    run_tunnel(client_, std::move(unread_), *link, patience().request, [&](const Hello& hello) {
      const auto objection = objection_to(hello, *to);
      if (!objection.empty()) deny(context_, party_, to->text(), {.reason = objection});
      return objection.empty();
    });
    return Then::kClose;
  }

  // Nothing in the request has a say in where the key goes.
  Served serve_brokered(std::uint16_t port, const std::string& target) {
    const auto found = context_.brokered.find(port);
    if (found == context_.brokered.end()) return refuse(403, "port ", port, " is not the broker's");
    const auto& brokered = found->second;
    const auto& head = request_->head();
    if (head.method == "CONNECT" || head.method == "TRACE")
      return refuse(405, head.method, " is not brokered");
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

  Served forward_brokered(const BrokeredKey& brokered, const std::string& target, const Key& key) {
    auto request = outgoing(brokered.upstream, target);
    if (brokered.party.secret->screening == Screening::kNone || wants_websocket())
      return forward(brokered.party, brokered.upstream, std::move(request), key);
    return forward_screened(brokered, std::move(request), key);
  }

  // The older transport of MCP has the server name a second path, for the client's messages.
  Served serve_endpoint(const BrokeredKey& brokered, const std::string& target) {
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

  Served serve_signed_in(const BrokeredKey& brokered, const std::string& target) {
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
  Served forward_screened(const BrokeredKey& brokered, Head request, const Key& key) {
    if (const auto fit = screen_head(request, brokered.party.secret->screening); !fit)
      return deny_web_tool(brokered, fit.error().message);
    invite_body();
    HeldBytes held(context_.held_bytes);
    std::string body;
    while (!request_->is_done()) {
      if (const auto fed = request_->feed(unread_, body); !fed)
        return refuse(400, "the request's body is malformed: ", fed.error().message);
      if (body.size() > kLongestModelRequest)
        return deny_web_tool(brokered, concat("a body of over ", kLongestModelRequest >> 20, " MiB"));
      if (!held.grow_to(body.size())) return refuse(503, "too many large requests are under way; try again");
      if (request_->is_done()) break;
      const auto step = client_.read_by(unread_, after(patience().body));
      if (step.kind == Step::kBlocked) return refuse(408, "the request's body stalled");
      if (step.kind != Step::kMoved) return refuse(400, "the request's body was cut short");
    }
    if (const auto fit = screen_body(body); !fit) return deny_web_tool(brokered, fit.error().message);
    if (body.empty()) return forward(brokered.party, brokered.upstream, std::move(request), key);
    // The server must read it as it was read here, and not as a form or in another character set.
    request.remove("content-type");
    request.fields.push_back({"Content-Type", "application/json"});
    return forward(brokered.party, brokered.upstream, std::move(request), key, std::move(body));
  }

  Served deny_web_tool(const BrokeredKey& brokered, const std::string& what) {
    const auto reason = concat("web tools are off, and the request has ", what);
    context_.events.record(Event("connection")
                               .text("to", brokered.upstream.to.text())
                               .allowed(false)
                               .text("reason", reason)
                               .text("secret", brokered.party.secret->name)
                               .text("flag", kWebToolsFlag));
    return tl::unexpected(Refusal{
        403,
        concat(reason, ". Do not try it again. The operator can allow it with: lane run ", kWebToolsFlag),
        kWebToolsFlag});
  }

  [[nodiscard]] bool wants_websocket() const { return lists(request_->head(), "upgrade", "websocket"); }

  void invite_body() {
    if (lists(request_->head(), "expect", "100-continue") && !request_->is_done())
      client_.write_by("HTTP/1.1 100 Continue\r\n\r\n", after(patience().request));
  }

  [[nodiscard]] const Url* registry_at(const Destination& to) const {
    const auto found = std::ranges::find(context_.registries, to, [](const auto& one) { return one.url.to; });
    return is_lane() && found != context_.registries.end() ? &found->url : nullptr;
  }

  [[nodiscard]] const Url* registry_on_port() const {
    const auto* named = registry_at({"localhost", port_});
    return named != nullptr ? named : registry_at({"127.0.0.1", port_});
  }

  // From here on the client takes the broker for that server.
  bool answer_for(const Url& registry) {
    answering_for_ = &registry;
    return !registry.tls ||
           (unread_.empty() && client_.accept_tls(context_.identity, after(patience().request)));
  }

  // What is not a read of a registry goes to that server as the lane sent it, with no credential.
  Served serve_registry(const Url& server, const std::string& target) {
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
  Served download(const Url& server, Head request, const Key& key) {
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

  [[nodiscard]] Head outgoing(const Url& url, const std::string& target) const {
    auto request = request_->head();
    request.target = target;
    request.remove_hop_fields();
    request.remove("expect");
    request.remove("host");
    request.fields.insert(request.fields.begin(), {"Host", url.authority()});
    return request;
  }

  Served forward(const Party& party, const Url& url, Head request, const Key& key,
                 std::optional<std::string> body = {}, const std::function<bool(const Head&)>& diverts = {}) {
    if (wants_websocket()) {
      return refuse(426, "a WebSocket passes only through CONNECT, and with no brokered key");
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
    const auto reusable = exchange.run(std::move(request));
    // The server dropped an idle connection just now. Clients know how to retry that, but not a 502.
    if (!reusable && reused && exchange.was_ignored()) return Then::kClose;
    if (!reusable) return tl::unexpected(reusable.error());
    if (*reusable != Exchange::Reusable::kBoth) link_.reset();
    return *reusable == Exchange::Reusable::kNeither ? Then::kClose : Then::kNextRequest;
  }

  bool can_reuse_link(const Party& party, const Url& url) {
    return link_ && link_party_ == &party && link_url_.to == url.to && link_url_.tls == url.tls &&
           link_->stream.read(link_->unread).kind == Step::kBlocked;
  }

  Served open_link(const Party& party, const Url& url) {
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

  Context& context_;
  const Party& party_;
  Stream client_;
  std::uint16_t port_;
  const Url* answering_for_ = nullptr;
  std::string unread_;
  std::unique_ptr<MessageReader> request_;

  // The last request's connection, kept for the next.
  std::unique_ptr<Link> link_;
  const Party* link_party_ = nullptr;
  Url link_url_;
};

}  // namespace

void start_session(Context& context, const Party& party, UniqueFd connection, std::uint16_t port) {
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
                 session = Session(context, party, std::move(client), port)]() mutable {
      session.run();
    }).detach();
  } catch (const std::system_error&) {
    // The host has no thread to spare. The connection closes, and the broker goes on.
  }
}

bool accept_sessions(Context& context, const Party& party, int listener, std::uint16_t port) {
  // A bounded batch, so that a flood of connections does not starve the caller's other work.
  for (int count = 0; count < 64; ++count) {
    auto connection = accept_cloexec(listener);
    if (connection) {
      start_session(context, party, std::move(connection), port);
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
