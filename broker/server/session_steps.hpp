// The steps of a session, which three files share. Nothing else includes this.
#pragma once

#include <algorithm>
#include <functional>

#include "broker/narrowing.hpp"
#include "broker/server/exchange.hpp"
#include "broker/server/session.hpp"

namespace lanekeep::broker {

enum class Then { kClose, kNextRequest };
using Served = tl::expected<Then, Refusal>;

template <typename... Parts>
tl::unexpected<Refusal> refuse(int status, const Parts&... parts) {
  return tl::unexpected(Refusal{status, concat(parts...)});
}

inline bool lists(const Head& head, std::string_view name, std::string_view item) {
  const auto items = head.items(name);
  return std::ranges::find(items, item) != items.end();
}

// What a request may be given on its way out.
struct Key {
  Strings spellings;                         // Masked in the answer.
  std::function<std::string(Head&)> add_to;  // Returns the key's name, if it was added.
  std::function<void(const Head&)> on_answer;
  std::function<void(std::string_view)> on_body;  // Of the answer, piece by piece.
  std::function<void()> on_end;
};

class Session {
 public:
  Session(Context& context, const Party& party, Stream client, const Arrival& arrival)
      : context_(context),
        party_(party),
        client_(std::move(client)),
        port_(arrival.port),
        direct_(arrival.direct) {}

  void run();

 private:
  [[nodiscard]] const Patience& patience() const { return context_.setting.patience; }
  [[nodiscard]] bool is_lane() const { return party_.secret == nullptr; }
  Served serve_next();
  Served serve(const Head& head);
  [[nodiscard]] bool is_base_url(const Destination& to) const;
  Served serve_tunnel(const Head& head);
  Served connect_client(const Destination& to, std::string_view greeting);
  [[nodiscard]] bool wants_websocket() const { return lists(request_->head(), "upgrade", "websocket"); }
  void invite_body();
  [[nodiscard]] Head outgoing(const Url& url, const std::string& target) const;
  Served forward(const Party& party, const Url& url, Head request, const Key& key,
                 std::optional<std::string> body = {}, const std::function<bool(const Head&)>& diverts = {});
  bool can_reuse_link(const Party& party, const Url& url);
  Served open_link(const Party& party, const Url& url);

  // In session_keys.cpp.
  Served serve_brokered(std::uint16_t port, const std::string& target);
  Served forward_brokered(const BrokeredKey& brokered, const std::string& target, const Key& key);
  Served serve_endpoint(const BrokeredKey& brokered, const std::string& target);
  Served serve_signed_in(const BrokeredKey& brokered, const std::string& target);
  Served forward_screened(const BrokeredKey& brokered, Head request, const Key& key);
  Served forward_metered(const BrokeredKey& brokered, Head request, const Key& key, std::string body);
  Served deny_web_tool(const BrokeredKey& brokered, const std::string& what);

  // In session_as_server.cpp.
  [[nodiscard]] bool is_narrowed(const Destination& to) const;
  bool answer_for_narrowed(const Destination& to);
  Served serve_narrowed(const Url& server, const std::string& target);
  [[nodiscard]] RequestSummary summary_of(const Head& request, const std::string& target) const;
  [[nodiscard]] const Url* registry_at(const Destination& to) const;
  [[nodiscard]] const Url* registry_on_port() const;
  bool answer_for(const Url& registry);
  Served serve_registry(const Url& server, const std::string& target);
  Served download(const Url& server, Head request, const Key& key);

  Context& context_;
  const Party& party_;
  Stream client_;
  std::uint16_t port_;
  std::optional<Destination> direct_;
  // The server that the client takes the broker for: a narrowed one, or a registry.
  std::optional<Url> narrowed_;
  const Url* answering_for_ = nullptr;
  std::string unread_;
  std::unique_ptr<MessageReader> request_;

  // The last request's connection, kept for the next.
  std::unique_ptr<Link> link_;
  const Party* link_party_ = nullptr;
  Url link_url_;
};

}  // namespace lanekeep::broker
