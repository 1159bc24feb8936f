#include "broker/destination.hpp"

#include <arpa/inet.h>
#include <idn2.h>

#include <algorithm>
#include <charconv>

#include "broker/address.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kLongestName = 253;
constexpr std::size_t kLongestLabel = 63;
constexpr auto kNowhere = std::string_view::npos;

bool made_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == kNowhere;
}

Result<std::string> to_ascii(std::string_view host) {
  if (std::ranges::all_of(host, [](unsigned char byte) { return byte < 0x80; })) return to_lower(host);
  char* ascii = nullptr;
  const int status =
      ::idn2_to_ascii_8z(std::string(host).c_str(), &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
  if (status != IDN2_OK) return fail("'", printable(host), "' is not a host name: ", ::idn2_strerror(status));
  auto name = to_lower(ascii);
  ::idn2_free(ascii);
  return name;
}

// The URL standard's test for a host that must be an IPv4 address.
bool ends_in_number(std::string_view name) {
  const auto label = name.substr(name.rfind('.') + 1);
  return label.starts_with("0x") ? made_of(label.substr(2), "0123456789abcdef")
                                 : made_of(label, "0123456789");
}

bool is_host_name(const std::string& name) {
  return !name.empty() && join(split(name, '.'), ".") == name &&
         made_of(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.");
}

}  // namespace

std::string Destination::bracketed_host() const {
  return contains(host, ":") ? concat('[', host, ']') : host;
}

Result<std::string> normalise_host(std::string_view host) {
  const auto too_long = [] {
    return fail("a host name has at most ", kLongestName, " characters, and ", kLongestLabel,
                " between dots");
  };
  // An international name shrinks to a quarter at most.
  if (host.size() > 4 * kLongestName) return too_long();
  if (host.find('\0') != kNowhere) return fail("'", printable(host), "' is not a host name");
  if (host.starts_with('[') && host.ends_with(']') && contains(host, ":")) {
    const auto address = Address::parse(std::string(host.substr(1, host.size() - 2)));
    if (!address) return fail("'", printable(host), "' is not an IPv6 address");
    return address->text();
  }
  auto name = TRY(to_ascii(host));
  if (name.ends_with('.')) name.pop_back();
  const auto is_long = [](const auto& label) { return label.size() > kLongestLabel; };
  if (name.size() > kLongestName || std::ranges::any_of(split(name, '.'), is_long)) return too_long();
  if (!is_host_name(name)) return fail("'", printable(host), "' is not a host name");
  if (!ends_in_number(name)) return name;
  in_addr number{};
  if (::inet_aton(name.c_str(), &number) == 0) return fail("'", name, "' is not an IPv4 address");
  return Address::from_v4(&number).text();
}

Result<Destination> parse_destination(std::string_view text, std::uint16_t default_port) {
  const auto colon = text.rfind(':');
  if (colon == kNowhere || text.ends_with(']')) return Destination{TRY(normalise_host(text)), default_port};
  const auto host = text.substr(0, colon);
  if (contains(host, ":") && !host.starts_with('[')) {
    return fail("an IPv6 address goes in brackets, as in [::1]:443");
  }
  const auto port = parse_number(text.substr(colon + 1)).value_or(0);
  if (port == 0 || port > UINT16_MAX) return fail("a port is a number from 1 to 65535");
  return Destination{TRY(normalise_host(host)), static_cast<std::uint16_t>(port)};
}

std::string Url::authority() const {
  return to.port == (tls ? kHttpsPort : kHttpPort) ? to.bracketed_host() : to.text();
}

Result<Url> parse_url(std::string_view text) {
  const auto scheme_end = text.find("://");
  const auto scheme = to_lower(text.substr(0, scheme_end));
  if (scheme_end == kNowhere || (scheme != "http" && scheme != "https")) {
    return fail("the URL must start with https:// or http://");
  }
  text.remove_prefix(scheme_end + 3);
  auto authority = text.substr(0, text.find_first_of("/?#"));
  Url url{.tls = scheme == "https", .target = std::string(text.substr(authority.size()))};
  if (std::ranges::any_of(url.target, [](unsigned char byte) { return byte <= ' ' || byte == '#'; })) {
    return fail("the URL's path holds a space, a control character or a '#'");
  }
  if (const auto at = authority.rfind('@'); at != kNowhere) {
    url.user = authority.substr(0, at);
    authority.remove_prefix(at + 1);
  }
  url.to = TRY(parse_destination(authority, url.tls ? kHttpsPort : kHttpPort));
  return url;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char byte : text) {
    const bool plain = std::isalnum(static_cast<unsigned char>(byte)) != 0 || contains("-._~", {&byte, 1});
    encoded += plain ? std::string(1, byte) : '%' + to_upper(to_hex({&byte, 1}));
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (unsigned char value = 0; byte == '%' && at + 2 < text.size()) {
      const char* end = text.data() + at + 3;
      if (std::from_chars(end - 2, end, value, 16).ptr == end) {
        byte = value;
        at += 2;
      }
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace lanekeep::broker
