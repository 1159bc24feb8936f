#include "common/host/digest.hpp"

// The EVP interface loads a configuration and providers on first use, which costs more than a short run.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fcntl.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include <cstdlib>

#include "common/sys/file.hpp"
#include "common/sys/pieces.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep {
namespace {

std::string finish_digest(SHA256_CTX& context) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &context);
  return to_hex(digest);
}

}  // namespace

std::string sha256_of(std::string_view bytes) {
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  return finish_digest(context);
}

Result<std::string> sha256_of_file(const std::string& path) {
  const auto file = TRY(open_file(path, O_RDONLY));
  SHA256_CTX context;
  SHA256_Init(&context);
  TRY(for_each_piece(file.get(), path, [&](std::string_view piece) -> Result<> {
    SHA256_Update(&context, piece.data(), piece.size());
    return {};
  }));
  return finish_digest(context);
}

std::string random_hex(std::size_t bytes) {
  std::string random(bytes, '\0');
  if (::getentropy(random.data(), random.size()) != 0) std::abort();  // Only for more than 256 bytes.
  return to_hex(random);
}

}  // namespace lanekeep
