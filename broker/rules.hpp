// What one lane may reach, and with which keys. Empty rules deny everything.
#pragma once

#include <string>
#include <vector>

#include "common/sys/environment.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::broker {

struct Exception {
  std::string to;  // HOST[:PORT] or *.SUFFIX[:PORT]; the port is 443 when none is given.
  std::string purpose;
  Strings requests;  // If there are any, only these pass (see narrowing.hpp).
};

// The operator's word while the lane runs. It overrides the exceptions, and every earlier amendment.
struct Amendment {
  bool allows = false;
  std::string to;  // As in an exception, but a denial that names no port is for all.
  std::string purpose;
};

// How closely requests to an upstream are read for web tools. The endpoints of the makers' own APIs are
// known, so only there can the rest be refused.
enum class Screening { kNone, kAnyApi, kMakersApi };
inline constexpr const char* kWebToolsFlag = "--allow-web-tools";

// Only lanekeep's own presets give any but the first. No policy file can.
enum class Credential {
  kKey,       // `from` gives it, and it goes where a request has its placeholder.
  kSignIn,    // The same, but `from` is the file of a sign-in, whose token the broker renews.
  kEndpoint,  // `upstream` is one URL, which may itself be secret, and the lane finds it at kEndpointPath.
};
inline constexpr const char* kEndpointPath = "/endpoint";

// Brokered when it has an `upstream`; on demand when it has `commands`.
struct Secret {
  std::string name;      // The variable that holds the placeholder in the lane, or the key in a command.
  std::string from;      // env:NAME, file:PATH or op://...
  std::string upstream;  // https, or http on the host's loopback.
  std::string url_env;   // The variable that gives the lane the local base URL.
  Strings commands;      // Bindings for lane-exec, such as "gh pr view *".
  Strings network;       // What those commands may reach; for an upstream, its private addresses.
  bool as_file = false;  // The variable names a short-lived file that holds the key.
  bool consequential = false;              // For the approval of each use, not for the broker.
  Screening screening = Screening::kNone;  // Set for a preset's keys. No policy file can hold it.
  bool is_for_a_model = false;             // Likewise. Its turns and tokens are counted.
  Credential credential = Credential::kKey;
  Strings requests;    // As in an exception, for an upstream.
  Environment fields;  // For an endpoint: header fields that each request is given.
};

// A registry that the broker answers for, under its real URL, since lock files and the registry's own
// answers hold that URL. It is reached only if an exception allows it. No policy file can hold one.
struct PackageRegistry {
  std::string url;            // The credential goes only to reads below it.
  std::string authorization;  // That field's value, such as "Bearer TOKEN"; it may be empty.
  std::string password;       // Within a Basic credential; only so that it is kept from the lane too.
};

// A shorter key would be found in any text by chance.
inline constexpr std::size_t kShortestSought = 8;

struct Rules {
  std::vector<Exception> network;
  std::vector<Secret> secrets;
  std::vector<PackageRegistry> package_registries;
  // The exceptions that come from the operator's package managers. Such a name may resolve to their own
  // network, and to another address of it each time. No policy file can hold one.
  Strings own_servers;

  void add(const Rules& more);
};

// Whether each is well formed. They read no key and resolve no name.
Result<> validate(const Exception& exception);
Result<> validate(const Amendment& amendment);
Result<> validate(const Secret& secret);
Result<> validate(const PackageRegistry& registry);
Result<> validate(const Rules& rules);  // Also that no two secrets claim one variable.

// The credential, without its scheme.
std::string token_of(const PackageRegistry& registry);

// The parts of an endpoint's fields and URL that are long enough to be credentials.
Strings credentials_of(const Secret& endpoint);

// The exceptions that hold for a secret's own traffic, and not for the lane's.
std::vector<Exception> exceptions_of(const Secret& secret);

}  // namespace lanekeep::broker
