// Whether a lane may reach a destination. The proxy and `lane explain net` both ask here.
#pragma once

#include "broker/address.hpp"
#include "broker/destination.hpp"
#include "broker/rules.hpp"

namespace lanekeep::broker {

struct Ruling {
  bool allowed = false;
  std::string exception;  // When allowed: the one that matched,
  std::string purpose;    // and why it was made.
  std::string reason;     // When denied: why,
  std::string needs;      // and the destination that an exception would have to name.
  bool closed = false;    // The operator has denied it since the lane started.
};

// "--allow-net docs.example.com:443 --purpose TEXT", quoted for a shell.
std::string flag_to_allow(std::string_view destination);

class Egress {
 public:
  static Result<Egress> make(const std::vector<Exception>& exceptions, const Strings& own_servers = {});

  // An amendment opens a way only for the lane. For a key's traffic it does no more than lift a denial.
  enum class Whose { kLanes, kKeys };
  // `amendments` are valid, and in the order in which they were made.
  [[nodiscard]] Egress amended(const std::vector<Amendment>& amendments, Whose whose) const;

  [[nodiscard]] std::vector<std::uint16_t> ports_at(const std::string& host) const;

  // By the name alone. Nothing is resolved unless this allows it.
  [[nodiscard]] Ruling rule_on(const Destination& to) const;
  // For each address that an allowed name resolves to.
  [[nodiscard]] Ruling rule_on(const Destination& to, const Address& address) const;

 private:
  enum class Effect { kAllows, kDenies, kLiftsDenial };
  struct Pattern {
    Destination to;
    bool wildcard = false;
    std::string purpose;
    Effect effect = Effect::kAllows;
  };
  // The first that matches decides. A port of 0 is any.
  std::vector<Pattern> patterns_;
  Strings own_servers_;
};

}  // namespace lanekeep::broker
