#include "broker/server/stream.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "broker/address.hpp"
#include "broker/operator_network.hpp"
#include "common/sys/file.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kReadSize = std::size_t{64} << 10;

// Loading authorities takes time and memory, so it waits for the first use.
SSL_CTX* client_context() {
  static SSL_CTX* const context = [] {
    SSL_CTX* made = SSL_CTX_new(TLS_client_method());
    if (made == nullptr) return made;
    SSL_CTX_set_min_proto_version(made, TLS1_2_VERSION);
    SSL_CTX_set_verify(made, SSL_VERIFY_PEER, nullptr);
    // Many servers just close. HTTP's own framing shows when an answer was cut short.
    SSL_CTX_set_options(made, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(
        made, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_default_verify_paths(made);  // With SSL_CERT_FILE and SSL_CERT_DIR.
    for (const auto& [name, path] : operator_authorities(current_environment())) {
      if (name != "SSL_CERT_FILE") SSL_CTX_load_verify_file(made, path.c_str());
    }
    return made;
  }();
  return context;
}

bool expect_peer(SSL* tls, const std::string& host) {
  if (Address::parse(host)) return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host.c_str()) == 1;
  SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return SSL_set1_host(tls, host.c_str()) == 1 && SSL_set_tlsext_host_name(tls, host.c_str()) == 1;
}

}  // namespace

bool wait_for_any(std::span<pollfd> descriptors, Deadline deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return false;
    const int wait = deadline == kNever ? -1 : static_cast<int>(std::min<std::int64_t>(left, INT_MAX));
    const int ready = ::poll(descriptors.data(), descriptors.size(), wait);
    if (ready > 0) return true;
    if (ready < 0 && errno != EINTR) return false;
  }
}

Step Step::of(ssize_t count, short wait_for) {
  if (count > 0) return {kMoved, static_cast<std::size_t>(count)};
  if (count == 0) return {kEnd};
  return errno == EAGAIN || errno == EINTR ? Step{kBlocked, 0, wait_for} : Step{kBroken};
}

void Stream::FreeTls::operator()(SSL* tls) const { SSL_free(tls); }

Stream::Stream(UniqueFd socket) : socket_(std::move(socket)) {
  (void)set_nonblocking(fd());
  const int on = 1;  // A small event must not wait for the next. On a Unix socket this fails, harmlessly.
  ::setsockopt(fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Step Stream::tls_step(int result) const {
  if (result > 0) return {Step::kMoved, static_cast<std::size_t>(result)};
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ:
      return {Step::kBlocked, 0, POLLIN};
    case SSL_ERROR_WANT_WRITE:
      return {Step::kBlocked, 0, POLLOUT};
    case SSL_ERROR_ZERO_RETURN:
      return {Step::kEnd};
    default:
      return {Step::kBroken};
  }
}

Step Stream::read(std::string& bytes) {
  std::array<char, kReadSize> buffer;
  if (tls_) ERR_clear_error();
  const auto step = tls_ ? tls_step(SSL_read(tls_.get(), buffer.data(), buffer.size()))
                         : Step::of(::recv(fd(), buffer.data(), buffer.size(), 0), POLLIN);
  bytes.append(buffer.data(), step.count);
  return step;
}

bool Stream::send_ahead(char byte) {
  if (!is_ahead_) is_ahead_ = write_by({&byte, 1}, after(std::chrono::seconds(2)));
  return is_ahead_;
}

Step Stream::write(std::string_view bytes) {
  if (!bytes.empty() && std::exchange(is_ahead_, false)) return {Step::kMoved, 1};
  if (!tls_) return Step::of(::send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL), POLLOUT);
  ERR_clear_error();
  return tls_step(SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())));
}

bool Stream::wait(short events, Deadline deadline) const {
  pollfd ready{fd(), events};
  return wait_for_any({&ready, 1}, deadline);
}

Step Stream::read_by(std::string& bytes, Deadline deadline) {
  while (true) {
    const auto step = read(bytes);
    if (step.kind != Step::kBlocked || !wait(step.wait_for, deadline)) return step;
  }
}

bool Stream::write_by(std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const auto step = write(bytes);
    bytes.remove_prefix(step.count);
    if (step.kind != Step::kMoved && (step.kind != Step::kBlocked || !wait(step.wait_for, deadline))) {
      return false;
    }
  }
  return true;
}

void Stream::end_writing() {
  if (tls_) SSL_shutdown(tls_.get());
  ::shutdown(fd(), SHUT_WR);
}

void Stream::linger() {
  end_writing();
  const auto deadline = after(std::chrono::seconds(2));
  std::string discarded;
  while (Clock::now() < deadline && read_by(discarded, deadline).kind == Step::kMoved) discarded.clear();
}

bool Stream::shake_hands(Deadline deadline) {
  Step step;
  do {
    ERR_clear_error();
    step = tls_step(SSL_do_handshake(tls_.get()));
  } while (step.kind == Step::kBlocked && wait(step.wait_for, deadline));
  return step.kind == Step::kMoved;
}

bool Stream::accept_tls(SSL_CTX* identity, Deadline deadline) {
  tls_.reset(SSL_new(identity));
  if (!tls_ || SSL_set_fd(tls_.get(), fd()) != 1) return false;
  SSL_set_accept_state(tls_.get());
  return shake_hands(deadline);
}

Result<> Stream::start_tls(const std::string& host, Deadline deadline) {
  std::unique_ptr<SSL, FreeTls> tls(SSL_new(client_context()));
  if (!tls || !expect_peer(tls.get(), host)) return fail("cannot set up TLS");
  BIO* below = tls_ ? BIO_new(BIO_f_ssl()) : BIO_new_socket(fd(), BIO_NOCLOSE);
  if (below == nullptr) return fail("cannot set up TLS");
  if (tls_) BIO_set_ssl(below, tls_.release(), BIO_CLOSE);
  SSL_set_bio(tls.get(), below, below);
  tls_ = std::move(tls);

  SSL_set_connect_state(tls_.get());
  if (shake_hands(deadline)) return {};
  if (const auto verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK) {
    return fail("its certificate is not trusted (", X509_verify_cert_error_string(verdict),
                "); the operator can name a CA file in SSL_CERT_FILE");
  }
  const char* reason = ERR_reason_error_string(ERR_get_error());
  return fail("the TLS handshake failed: ", reason != nullptr ? reason : "there was no answer");
}

}  // namespace lanekeep::broker
