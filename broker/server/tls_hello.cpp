#include "broker/server/tls_hello.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace lanekeep::broker {
namespace {

// The extension is a list that must hold one name: its length, the type 0, the name's length, the name.
Hello read_server_name(const unsigned char* bytes, std::size_t size) {
  const auto length_at = [&](std::size_t at) {
    return static_cast<std::size_t>(bytes[at] << 8 | bytes[at + 1]);
  };
  if (size < 5 || length_at(0) != size - 2 || bytes[2] != 0 || length_at(3) != size - 5) {
    return {Hello::kMalformed};
  }
  return {Hello::kTls, std::string(bytes + 5, bytes + size)};
}

int on_client_hello(SSL* tls, int* /*alert*/, void* /*argument*/) {
  const unsigned char* bytes = nullptr;
  std::size_t size = 0;
  const bool named = SSL_client_hello_get0_ext(tls, TLSEXT_TYPE_server_name, &bytes, &size) == 1;
  *static_cast<Hello*>(SSL_get_app_data(tls)) = named ? read_server_name(bytes, size) : Hello{Hello::kTls};
  return SSL_CLIENT_HELLO_RETRY;  // Stops the handshake here.
}

SSL_CTX* hello_context() {
  static SSL_CTX* const context = [] {
    SSL_CTX* made = SSL_CTX_new(TLS_server_method());
    if (made != nullptr) SSL_CTX_set_client_hello_cb(made, on_client_hello, nullptr);
    return made;
  }();
  return context;
}

}  // namespace

const Hello& HelloReader::feed(std::string_view bytes) {
  if (bytes.empty()) return hello_;
  if (!tls_) {
    // Any kind of record counts as TLS, since some servers skip an alert that comes before the hello.
    if (bytes[0] < SSL3_RT_CHANGE_CIPHER_SPEC || bytes[0] > SSL3_RT_APPLICATION_DATA + 1) {
      return hello_ = {Hello::kNotTls};
    }
    tls_.reset(SSL_new(hello_context()), SSL_free);
    if (!tls_) return hello_ = {Hello::kMalformed};
    SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_null()));
  }
  SSL_set_app_data(tls_.get(), &hello_);
  size_ += bytes.size();
  ERR_clear_error();
  BIO_write(SSL_get_rbio(tls_.get()), bytes.data(), static_cast<int>(bytes.size()));
  const bool wants_more = SSL_get_error(tls_.get(), SSL_accept(tls_.get())) == SSL_ERROR_WANT_READ;
  if (hello_.kind == Hello::kIncomplete && !wants_more) hello_.kind = Hello::kMalformed;
  if (hello_.kind == Hello::kIncomplete && size_ > kLongestHello) hello_.kind = Hello::kTooLong;
  if (hello_.kind != Hello::kIncomplete) tls_.reset();
  return hello_;
}

}  // namespace lanekeep::broker
