#include "broker/server/head.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "common/sys/quote.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::array kHopFields{
    "connection", "content-length",    "keep-alive", "proxy-authorization", "proxy-connection", "te",
    "trailer",    "transfer-encoding", "upgrade",    "http2-settings"};

constexpr std::array<std::pair<int, std::string_view>, 9> kStatusNames{{
    {400, "Bad Request"},
    {403, "Forbidden"},
    {405, "Method Not Allowed"},
    {408, "Request Timeout"},
    {426, "Upgrade Required"},
    {431, "Request Header Fields Too Large"},
    {502, "Bad Gateway"},
    {503, "Service Unavailable"},
    {504, "Gateway Timeout"},
}};

bool is_named(const Field& field, std::string_view name) {
  return field.name.size() == name.size() && to_lower(field.name) == name;
}

}  // namespace

Strings Head::all(std::string_view name) const {
  Strings values;
  for (const auto& field : fields) {
    if (is_named(field, name)) values.push_back(field.value);
  }
  return values;
}

Strings Head::items(std::string_view name) const {
  auto items = split(join(all(name), ","), ',');
  for (auto& item : items) item = to_lower(trim(item));
  return items;
}

void Head::remove(std::string_view name) {
  std::erase_if(fields, [&](const Field& field) { return is_named(field, name); });
}

void Head::set(const Environment& more) {
  for (const auto& [name, value] : more) {
    remove(to_lower(name));
    fields.push_back({name, value});
  }
}

void Head::remove_hop_fields() {
  for (const auto& name : items("connection")) remove(name);
  for (const auto* name : kHopFields) remove(name);
}

std::string Head::text() const {
  auto text = status == 0 ? concat(method, ' ', target, " HTTP/1.1\r\n")
                          : concat("HTTP/1.1 ", status, ' ', reason, "\r\n");
  for (const auto& [name, value] : fields) text.append(name).append(": ").append(value).append("\r\n");
  return text + "\r\n";
}

Result<> check_framing(const Head& head) {
  const auto lengths = head.all("content-length");
  const auto codings = head.all("transfer-encoding");
  if (lengths.size() + codings.size() > 1) return fail("the body's length is given more than once");
  if (!lengths.empty() && !parse_number(lengths[0])) return fail("Content-Length is not one number");
  if (!codings.empty() && (to_lower(codings[0]) != "chunked" || head.version < 11)) {
    return fail("the only Transfer-Encoding is chunked, in HTTP/1.1");
  }
  return {};
}

Framing Framing::of(const Head& head) {
  return {.length = parse_number(join(head.all("content-length"), ",")),
          .chunked = !head.all("transfer-encoding").empty()};
}

void Framing::describe_in(Head& head) const {
  if (length) head.fields.push_back({"Content-Length", concat(*length)});
  if (chunked) head.fields.push_back({"Transfer-Encoding", "chunked"});
}

void Framing::append(std::string& to, std::string_view bytes) const {
  if (!chunked || bytes.empty()) {
    to += bytes;
    return;
  }
  std::array<char, 16> size{};
  to.append(size.data(), std::to_chars(size.begin(), size.end(), bytes.size(), 16).ptr);
  to.append("\r\n").append(bytes).append("\r\n");
}

void Framing::append_end(std::string& to) const {
  if (chunked) to += "0\r\n\r\n";
}

std::string Refusal::text() const {
  const auto body = concat("lanekeep: ", printable(message), '\n');
  Head head{.status = status,
            .fields = {{"Content-Type", "text/plain; charset=utf-8"},
                       {"X-Content-Type-Options", "nosniff"},
                       {"Content-Length", concat(body.size())},
                       {"Connection", "close"}}};
  for (const auto& [number, name] : kStatusNames) {
    if (number == status) head.reason = name;
  }
  if (!flag.empty()) head.reason += concat(" (needs ", flag, ')');
  return head.text() + body;
}

}  // namespace lanekeep::broker
