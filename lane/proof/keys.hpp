// Keys in PEM files. The work on them is done by lane-signer, so that `lane` need not load OpenSSL.
#pragma once

#include <optional>

#include "lane/proof/envelope.hpp"

namespace lanekeep::proof {

class PublicKeys {
 public:
  // Fails, naming the file, unless each holds a key that can be used.
  static Result<PublicKeys> load(const Strings& paths);

  // For each envelope, the name of a key that signed it, if one did.
  [[nodiscard]] Result<std::vector<std::optional<std::string>>> signers_of(
      const std::vector<Envelope>& envelopes) const;

 private:
  friend class PrivateKey;
  Strings names_;
  Strings pems_;
};

class PrivateKey {
 public:
  // The file is read once, so it may be a pipe. The password of an encrypted key is $LANEKEEP_KEY_PASSWORD.
  static Result<PrivateKey> load(const std::string& path);

  [[nodiscard]] Result<std::vector<Envelope>> sign(const Strings& payloads) const;
  [[nodiscard]] const PublicKeys& public_half() const { return public_half_; }

 private:
  std::string path_;
  std::string pem_;
  PublicKeys public_half_;
};

}  // namespace lanekeep::proof
