// What the operator has allowed and denied since the lane started, and the connections that a denial must
// close.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "broker/egress.hpp"

namespace lanekeep::broker {

class Amendments {
 public:
  // Once it returns, no connection that it denies is open, or can be opened.
  void add(const Amendment& amendment);

  // `egress` as it now stands. Only the lane's own is ever made wider.
  [[nodiscard]] Egress applied_to(const Egress& egress, Egress::Whose whose) const;

  // Until the result is destroyed, a denial of `to` or of `addresses` shuts `socket` down, which must stay
  // open for that long. Null where one has come already.
  std::shared_ptr<void> track(int socket, const Destination& to, const std::vector<Address>& addresses);

 private:
  struct Open {
    int socket;
    std::vector<Destination> known_as;
  };
  [[nodiscard]] bool is_closed(const Open& open) const;

  mutable std::mutex mutex_;
  std::vector<Amendment> amendments_;
  Egress closures_;
  std::list<Open> open_;
};

}  // namespace lanekeep::broker
