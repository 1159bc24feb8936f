#include "guest/host_ports.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "guard/kernel/network.hpp"

namespace lanekeep::guest {
namespace {

using Moves = std::map<std::string, std::string>;

void rewrite_ports(std::string& text, const Moves& moves) {
  constexpr std::string_view kHost = "127.0.0.1:";
  for (auto at = text.find(kHost); at != std::string::npos; at = text.find(kHost, at)) {
    at += kHost.size();
    const auto move = moves.find(text.substr(at, text.find_first_not_of("0123456789", at) - at));
    if (move != moves.end()) text.replace(at, move->first.size(), move->second);
  }
}

}  // namespace

Result<std::vector<UniqueFd>> take_host_ports(wire::Plan& plan) {
  std::vector<UniqueFd> listeners;
  Moves moves;
  const auto proxy = plan.broker_ports.at(0);
  for (auto& port : plan.broker_ports) {
    auto listener = guard::listen_on_loopback(port);
    // A port below the proxy's is a package registry's own, and lock files record it.
    if (!listener && listener.error().code == EADDRINUSE && port >= proxy) {
      listener = TRY(guard::listen_on_loopback(0));
      sockaddr_in address{};
      socklen_t size = sizeof address;
      ::getsockname(listener->get(), reinterpret_cast<sockaddr*>(&address), &size);
      moves.emplace(concat(port), concat(ntohs(address.sin_port)));
      port = ntohs(address.sin_port);
    }
    listeners.push_back(TRY(std::move(listener)));
  }
  for (auto& [name, value] : plan.environment_rules.set) rewrite_ports(value, moves);
  for (auto& [path, text] : plan.renewed_files) rewrite_ports(text, moves);
  return listeners;
}

}  // namespace lanekeep::guest
