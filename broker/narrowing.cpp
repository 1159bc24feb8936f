#include "broker/narrowing.hpp"

#include <algorithm>

#include "broker/egress.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kLongestRequestRule = 1024;
constexpr int kMostDecodings = 3;

// Frameworks let these stand in for the method, the path or the host. An underscore counts as a dash.
constexpr std::string_view kOverridingFields =
    "*method* x-original-* x-rewrite-* x-forwarded-* x-envoy-* x-host forwarded";

struct RequestRule {
  Strings methods;
  Strings segments;
};

RequestRule read_request_rule(std::string_view rule) {
  rule = trim(rule);
  const auto space = std::min(rule.find(' '), rule.size());
  return {split(rule.substr(0, space), ','), split(trim(rule.substr(space)), '/')};
}

// It takes time in proportion to the product of the two lengths, however many ** there are.
bool segments_fit(const Strings& patterns, const Strings& segments) {
  std::vector<bool> reached(segments.size() + 1);
  reached[0] = true;
  for (const auto& pattern : patterns) {
    std::vector<bool> next(reached.size());
    for (std::size_t end = 0; end < next.size(); ++end) {
      next[end] = pattern == "**" ? reached[end] || (end > 0 && next[end - 1])
                                  : end > 0 && reached[end - 1] && git::fits(pattern, segments[end - 1]);
    }
    reached = std::move(next);
  }
  return reached.back();
}

// Each is the path's segments as some server would take them: decoded before they are split or after, once or
// more, with a backslash for a slash, and with ";parameters" dropped.
Result<std::vector<Strings>> readings_of(std::string path) {
  std::vector<Strings> readings;
  for (int round = 0;; ++round) {
    if (std::ranges::any_of(path, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }))
      return fail("a control character");
    if (path.find_first_of("?#") != std::string::npos && round > 0) {
      // A server behind one that decodes would take the path to end there.
      readings.push_back(split(path.substr(0, path.find_first_of("?#")), '/'));
    }
    auto decoded = percent_decode(path);
    auto with_slashes = path;
    std::ranges::replace(with_slashes, '\\', '/');
    for (const auto& spelling : {path, with_slashes}) {
      auto segments = split(spelling, '/');
      for (auto& segment : segments) segment = percent_decode(segment);
      readings.push_back(segments);
      for (auto& segment : segments) segment.erase(std::min(segment.find(';'), segment.size()));
      std::erase(segments, "");
      readings.push_back(std::move(segments));
    }
    if (decoded == path) return readings;
    if (round == kMostDecodings) return fail("an escape within escapes");
    path = std::move(decoded);
  }
}

// Windows drops the spaces and dots at the end of a name.
bool is_dot_segment(const std::string& segment) {
  return segment.starts_with('.') && segment.find_first_not_of(". ") == std::string::npos;
}

bool overrides_method_in_query(std::string_view query) {
  auto text = to_lower(percent_decode(percent_decode(query)));
  std::ranges::replace(text, ';', '&');
  return std::ranges::any_of(split(text, '&'), [](const std::string& parameter) {
    return contains(parameter.substr(0, parameter.find('=')), "method");
  });
}

}  // namespace

Result<> validate_request_rule(std::string_view rule) {
  const auto refuse = [&](std::string_view why) {
    return fail("cannot limit requests to '", printable(rule.substr(0, 100)), "': ", why);
  };
  const auto words = split(trim(rule), ' ');
  if (words.size() != 2 || !words[1].starts_with('/') || rule.size() > kLongestRequestRule)
    return refuse("write a method and a path, as in \"GET /repos/me/**\"");
  const auto [methods, segments] = read_request_rule(rule);
  const auto is_method = [](const std::string& word) {
    return word == "*" || word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-") == std::string::npos;
  };
  if (methods.empty() || !std::ranges::all_of(methods, is_method))
    return refuse("a method is in capitals, as GET or GET,POST; * is any");
  if (words[1].find_first_of("?#%;\\") != std::string::npos || printable(words[1]) != words[1])
    return refuse("write the path decoded, with no query and none of ? # % ; \\");
  for (const auto& segment : segments) {
    if (is_dot_segment(segment)) return refuse("a path has no . or .. segment");
    if (segment != "**" && contains(segment, "**")) return refuse("** stands alone between slashes");
  }
  return {};
}

std::string objection_to_request(const RequestSummary& request, const Strings& rules) {
  const auto& [method, target, field_names, has_body] = request;
  const auto query = std::min(target.find('?'), target.size());
  const auto path = target.substr(0, query);
  const auto what = concat(method.substr(0, 20), ' ', printable(path.substr(0, 200)));
  if (!path.starts_with('/') || path.starts_with("//") || contains(target, "#") || method == "CONNECT")
    return what + " is not a plain request for a path";
  if (has_body && (method == "GET" || method == "HEAD")) return what + " has a body";
  if (overrides_method_in_query(target.substr(query))) return what + " names another method in its query";
  for (const auto& name : field_names) {
    auto folded = to_lower(name);
    std::ranges::replace(folded, '_', '-');
    if (git::fits_any(kOverridingFields, folded))
      return concat(what, " has the field ", printable(name.substr(0, 60)),
                    ", which could make it another request");
  }
  const auto readings = readings_of(std::string(path));
  if (!readings) return concat(what, " has ", readings.error().message, " in its path");
  for (const auto& segments : *readings) {
    if (std::ranges::any_of(segments, is_dot_segment)) return what + " has a . or .. segment";
    const auto allows = [&, method = method](const std::string& text) {
      const auto rule = read_request_rule(text);
      const auto lists = [&](std::string_view one) { return std::ranges::count(rule.methods, one) != 0; };
      return (lists("*") || lists(method) || (method == "HEAD" && lists("GET"))) &&
             segments_fit(rule.segments, segments);
    };
    if (std::ranges::none_of(rules, allows))
      return concat(what, " is not among its requests (", join(rules, ", "), ')');
  }
  return {};
}

Strings requests_for(const Rules& rules, const Destination& to) {
  Strings requests;
  for (const auto& exception : rules.network) {
    if (exception.requests.empty()) continue;
    if (const auto egress = Egress::make({exception}); egress && egress->rule_on(to).allowed)
      requests.insert(requests.end(), exception.requests.begin(), exception.requests.end());
  }
  return requests;
}

bool is_served_by_name(const Secret& secret) { return !secret.requests.empty() && !secret.upstream.empty(); }

Strings narrowed_destinations(const Rules& rules) {
  Strings destinations;
  for (const auto& exception : rules.network) {
    if (!exception.requests.empty()) destinations.emplace_back(trim(exception.to));
  }
  for (const auto& secret : rules.secrets) {
    if (is_served_by_name(secret))
      destinations.push_back(parse_url(secret.upstream).value_or(Url{}).to.text());
  }
  return destinations;
}

}  // namespace lanekeep::broker
