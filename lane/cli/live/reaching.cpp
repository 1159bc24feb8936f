// Finding a running lane, and asking it how it is.
#include <unistd.h>

#include <thread>

#include "common/host/console.hpp"
#include "common/wire/json.hpp"
#include "common/wire/lane_card.hpp"
#include "lane/cli/live/live_commands.hpp"

namespace lanekeep::cli {
namespace {

constexpr std::chrono::seconds kCallPatience{20};
constexpr std::chrono::milliseconds kStatusPatience{500};
constexpr std::size_t kLongestPortList = 4096;

}  // namespace

Result<registry::Lane> find_for_operator(const std::string& name) {
  auto lane =
      registry::Registry::open().and_then([&](registry::Registry registry) { return registry.find(name); });
  if (lane || !wire::read_lane_card()) return lane;
  return fail("only the operator can do this, and never from a lane; ask them");
}

Result<run::Reply> call_running(const registry::Lane& lane, const Strings& request,
                                std::span<const int> descriptors) {
  const auto registry = TRY(registry::Registry::open());
  for (int attempt = 0; registry.runner_of(lane.name); ++attempt) {
    auto reply = run::call_lane(lane.files(), request, kCallPatience, descriptors);
    if (reply) return reply;
    if (reply.error().code != ENOENT) return fail(lane.name, ": ", reply.error().message);
    if (attempt == 50)
      console::say(concat(lane.name, " is starting or ending; waiting for it"), Tone::kQuiet);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return tl::unexpected(Error{concat(lane.name, " is not running; to run a command in it again: lane resume ",
                                     lane.name, " -- COMMAND"),
                              ENOENT});
}

Result<LiveStatus> read_status(const run::Reply& reply) {
  auto status = TRY(decoding("status", [&] {
    const auto json = Json::parse(reply.words.at(0));
    LiveStatus read{.detached = json.at("detached")};
    for (const auto& one : json.at("published"))
      read.published.push_back({one.at("host_port"), one.at("port")});
    for (const auto& one : json.at("denied")) read.denied.push_back({one.at("to"), one.at("count")});
    return read;
  }));
  // The supervisor sends them in one piece. Whatever comes, it is taken only as numbers.
  std::string ports(kLongestPortList, '\0');
  pollfd wait{reply.connection.get(), POLLIN};
  const auto count = ::poll(&wait, 1, static_cast<int>(kStatusPatience.count())) > 0
                         ? ::read(wait.fd, ports.data(), ports.size())
                         : 0;
  ports.resize(std::max<ssize_t>(count, 0));
  for (const auto& word : split(ports.substr(0, ports.rfind(' ')), ' ')) {
    if (const auto port = parse_number(word).value_or(0); port > 0 && port <= UINT16_MAX)
      status.listening.insert(static_cast<std::uint16_t>(port));
  }
  return status;
}

std::optional<LiveStatus> status_of(const registry::Lane& lane) {
  if (lane.state != registry::State::kRunning) return std::nullopt;
  auto status = run::call_lane(lane.files(), {run::control::kStatus}, kStatusPatience).and_then(read_status);
  return status ? std::optional(std::move(*status)) : std::nullopt;
}

std::string LiveStatus::json_fields() const {
  Json json{
      {"detached", detached}, {"ports", listening}, {"published", Json::array()}, {"denied", Json::array()}};
  for (const auto& [host_port, port] : published)
    json["published"].push_back({{"port", port}, {"host_port", host_port}});
  for (const auto& [to, count] : denied) json["denied"].push_back({{"to", to}, {"count", count}});
  const auto text = to_json_text(json);
  return ',' + text.substr(1, text.size() - 2);
}

std::string LiveStatus::ports_in_words() const {
  constexpr std::size_t kMostShown = 8;
  Strings words;
  auto others = listening;
  for (const auto& [host_port, port] : published) {
    words.push_back(concat(port, " at localhost:", host_port));
    others.erase(port);
  }
  for (const auto port : others) words.push_back(concat(port));
  if (const auto count = words.size(); count > kMostShown) {
    words.resize(kMostShown);
    words.push_back(concat("and ", count - kMostShown, " more"));
  }
  return join(words, ", ");
}

}  // namespace lanekeep::cli
