#include "vmctl/broker/base64.hpp"

#include <boost/beast/core/detail/base64.hpp>

namespace lanekeep::broker {

namespace base64 = boost::beast::detail::base64;

std::string to_base64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
  bytes.resize(text.find_first_not_of('=', read) == std::string_view::npos ? written : 0);
  return bytes;
}

}  // namespace lanekeep::broker
