#include "vmctl/base/digest.hpp"

// The EVP interface loads a configuration and providers on first use, which costs more than a short run.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fcntl.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include <array>
#include <cstdlib>

#include "common/sys/file.hpp"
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
  std::array<char, 65536> buffer;
  while (true) {
    const auto count = ::read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return finish_digest(context);
    if (count > 0) SHA256_Update(&context, buffer.data(), count);
    if (count < 0 && errno != EINTR) return fail_errno("cannot read ", path);
  }
}

std::string random_hex(std::size_t bytes) {
  std::string random(bytes, '\0');
  if (::getentropy(random.data(), random.size()) != 0) std::abort();  // Only for more than 256 bytes.
  return to_hex(random);
}

}  // namespace lanekeep
