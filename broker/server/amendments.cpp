#include "broker/server/amendments.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace lanekeep::broker {

bool Amendments::is_closed(const Open& open) const {
  return std::ranges::any_of(open.known_as,
                             [&](const Destination& to) { return closures_.rule_on(to).closed; });
}

void Amendments::add(const Amendment& amendment) {
  const std::lock_guard lock(mutex_);
  amendments_.push_back(amendment);
  closures_ = Egress().amended(amendments_, Egress::Whose::kKeys);
  for (const auto& open : open_) {
    if (is_closed(open)) ::shutdown(open.socket, SHUT_RDWR);
  }
}

Egress Amendments::applied_to(const Egress& egress, Egress::Whose whose) const {
  const std::lock_guard lock(mutex_);
  return egress.amended(amendments_, whose);
}

std::shared_ptr<void> Amendments::track(int socket, const Destination& to,
                                        const std::vector<Address>& addresses) {
  Open open{socket, {to}};
  for (const auto& address : addresses) open.known_as.push_back({address.text(), to.port});
  const std::lock_guard lock(mutex_);
  if (is_closed(open)) return nullptr;
  const auto entry = open_.insert(open_.end(), std::move(open));
  return {this, [entry](Amendments* self) {
            const std::lock_guard held(self->mutex_);
            self->open_.erase(entry);
          }};
}

}  // namespace lanekeep::broker
