#include "broker/server/placeholder.hpp"

#include <algorithm>

#include "broker/destination.hpp"
#include "common/sys/base64.hpp"

namespace lanekeep::broker {
namespace {

bool swap_in_value(std::string& value, const std::string& placeholder, const std::string& key) {
  const auto scheme = value.substr(0, value.find(' ') + 1);
  const auto credential = trim(std::string_view(value).substr(scheme.size()));
  if (credential == placeholder) {
    value = scheme + key;
    return true;
  }
  if (to_lower(scheme) != "basic ") return false;
  auto pair = from_base64(credential);
  const auto colon = pair.find(':');
  if (colon == std::string::npos) return false;
  if (pair.substr(colon + 1) == placeholder) {
    pair.replace(colon + 1, placeholder.size(), key);
  } else if (pair.substr(0, colon) == placeholder) {
    pair.replace(0, colon, key);
  } else {
    return false;
  }
  value = scheme + to_base64(pair);
  return true;
}

bool swap_in_query(std::string& target, const std::string& placeholder, const std::string& key) {
  bool swapped = false;
  for (auto start = target.find('?'); start != std::string::npos; start = target.find('&', start + 1)) {
    const auto parameter = std::string_view(target).substr(start, target.find('&', start + 1) - start);
    const auto equals = parameter.find('=');
    if (equals == std::string::npos || parameter.substr(equals + 1) != placeholder) continue;
    target.replace(start + equals + 1, placeholder.size(), percent_encode(key));
    swapped = true;
  }
  return swapped;
}

}  // namespace

bool swap_placeholder(Head& request, const std::string& placeholder, const std::string& key) {
  bool swapped = swap_in_query(request.target, placeholder, key);
  for (auto& field : request.fields) swapped = swap_in_value(field.value, placeholder, key) || swapped;
  return swapped;
}

bool stays_under(std::string_view target, std::string_view base) {
  while (base.ends_with('/')) base.remove_suffix(1);
  const auto path = target.substr(0, target.find('?'));
  if (base.empty()) return true;
  if (path != base && !path.starts_with(concat(base, '/'))) return false;
  // Some servers decode twice, take '\' for '/', or drop ";parameters" before they resolve "..".
  auto decoded = percent_decode(percent_decode(path));
  std::ranges::replace(decoded, '\\', '/');
  return std::ranges::none_of(
      split(decoded, '/'), [](const auto& segment) { return segment.substr(0, segment.find(';')) == ".."; });
}

}  // namespace lanekeep::broker
