#include "broker/broker.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <sys/stat.h>
#include <csignal>

#include "broker/announcement.hpp"
#include "broker/egress.hpp"
#include "broker/key_source.hpp"
#include "broker/lane_reach.hpp"
#include "broker/narrowing.hpp"
#include "broker/operator_network.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "common/wire/json.hpp"
#include "common/wire/words.hpp"

namespace lanekeep::broker {
namespace {

// Those of the setting's withheld secrets that can be read without asking anyone.
Strings withheld_keys(const Setting& setting) {
  Strings keys;
  for (const auto& secret : setting.withheld) {
    const auto file = key_file_of(secret, setting.environment);
    // A pipe gives its key only once, and that is for serving it.
    struct stat status {};
    if (secret.from.starts_with("op://") ||
        (file && (::stat(file->c_str(), &status) != 0 || !S_ISREG(status.st_mode))))
      continue;
    auto key = resolve_key(secret, {.environment = setting.environment});
    if (key && key->size() >= kShortestSought) keys.push_back(std::move(*key));
  }
  return keys;
}

constexpr int kMillisecondsToClose = 5000;
constexpr int kMillisecondsToRenew = 60'000;

// Orders go to the process's stdin, and events come back on the same socket, one JSON object a line.
class BrokerProcess final : public Broker {
 public:
  explicit BrokerProcess(Setup setup) : setup_(std::move(setup)) {}

  [[nodiscard]] std::vector<std::uint16_t> ports() const override { return lane_ports(setting().rules); }
  [[nodiscard]] Environment variables() const override { return lane_variables(setting().rules); }

  [[nodiscard]] Strings withheld_variables() const override {
    const auto& environment = setting().environment;
    auto names = operator_proxy_variables(environment);
    auto keys = known_keys();
    for (const auto& secret : all_secrets()) {
      names.push_back(secret.name);
      if (!secret.from.starts_with("env:")) continue;
      names.push_back(secret.from.substr(4));
      keys.push_back(variable(environment, names.back()));
    }
    // A key may have a second name.
    std::erase_if(keys, [](const auto& key) { return key.size() < kShortestSought; });
    for (const auto& [name, value] : environment) {
      const auto is_held = [&held = value](const auto& key) { return contains(held, key); };
      const bool opens_1password =
          name.starts_with("OP_SESSION") || name == "OP_SERVICE_ACCOUNT_TOKEN" || name == "OP_CONNECT_TOKEN";
      if (opens_1password || std::ranges::any_of(keys, is_held)) names.push_back(name);
    }
    return names;
  }

  [[nodiscard]] Strings withheld_files() const override {
    Strings files;
    for (const auto& secret : all_secrets()) {
      const auto path = key_file_of(secret, setting().environment);
      if (path) files.push_back(resolve_path(*path).value_or(*path));
    }
    return files;
  }

  [[nodiscard]] Environment authority_files() const override {
    if (!own_authority_.empty()) return effective_authorities(setting().environment);
    return setting().rules.network.empty() ? Environment{} : operator_authorities(setting().environment);
  }

  [[nodiscard]] std::string own_authority() const override { return own_authority_; }
  [[nodiscard]] std::string system_authorities() const override { return system_authorities_; }

  [[nodiscard]] Strings known_keys() const override {
    auto keys = setup_.keys;
    for (const auto& registry : setting().rules.package_registries) {
      keys.push_back(token_of(registry));
      if (registry.password.size() >= kShortestSought) keys.push_back(registry.password);
    }
    for (const auto& secret : setting().rules.secrets) {
      if (secret.credential == Credential::kEndpoint)
        std::ranges::copy(credentials_of(secret), std::back_inserter(keys));
    }
    std::ranges::copy(withheld_keys(setting()), std::back_inserter(keys));
    std::erase(keys, "");
    return keys;
  }

  Result<> serve_listener(UniqueFd listener, std::uint16_t port) override {
    return order({control::kListener, concat(port)}, {{listener.get()}});
  }
  Result<> serve_connection(UniqueFd connection, std::uint16_t port) override {
    return order({control::kConnection, concat(port)}, {{connection.get()}});
  }
  Result<> serve_direct_listener(UniqueFd listener, const std::string& to) override {
    return order({control::kDirectListener, to}, {{listener.get()}});
  }
  Result<> serve_direct_connection(UniqueFd connection, const std::string& to) override {
    return order({control::kDirectConnection, to}, {{connection.get()}});
  }

  [[nodiscard]] const Rules& rules() const override { return setting().rules; }

  [[nodiscard]] std::vector<std::uint16_t> ports_at(const std::string& host) const override {
    auto reachable = rules().network;
    for (const auto& secret : rules().secrets) {
      if (is_served_by_name(secret)) reachable.push_back(exceptions_of(secret).at(0));
    }
    return Egress::make(reachable)
        .value_or(Egress())
        .amended(amendments_, Egress::Whose::kLanes)
        .ports_at(host);
  }

  Result<> amend(const Amendment& amendment) override {
    auto receipt = TRY(make_pipe());
    TRY(order({amendment.allows ? control::kAllow : control::kDeny, amendment.to, amendment.purpose},
              {{receipt.write.get()}}));
    amendments_.push_back(amendment);
    receipt.write.reset();
    for (pollfd closed{receipt.read.get(), POLLIN}; closed.revents == 0;) {
      if (::poll(&closed, 1, kMillisecondsToClose) == 0)
        return fail("the broker does not answer; end the lane with `lane stop`");
    }
    return {};
  }

  Result<> decide(std::uint64_t request, Decision decision) override {
    return order({control::kDecision, concat(request), concat(static_cast<int>(decision))}, {});
  }

  Result<> release(std::uint64_t request) override { return order({control::kRelease, concat(request)}, {}); }

  [[nodiscard]] int event_fd() const override { return channel_.get(); }

  std::vector<Json> take_events() override {
    std::vector<Json> events;
    if (channel_ && !read_events(events)) {
      channel_.reset();
      process_->signal(SIGKILL);
      const auto status = process_->wait().value_or(-1);
      if (!stop_explained_) {
        events.push_back({{"type", "broker_stopped"}, {"reason", concat("it exited with status ", status)}});
      }
    }
    return events;
  }

  std::vector<Json> close() override {
    auto events = take_events();
    started_ = true;
    if (!channel_) return events;
    ::shutdown(channel_.get(), SHUT_WR);
    const bool may_be_renewing =
        std::ranges::count(setting().rules.secrets, Credential::kSignIn, &Secret::credential) > 0;
    for (pollfd readable{channel_.get(), POLLIN}; read_events(events);) {
      if (::poll(&readable, 1, may_be_renewing ? kMillisecondsToRenew : kMillisecondsToClose) == 0) break;
    }
    channel_.reset();
    process_.reset();
    return events;
  }

  Result<> start() {
    started_ = true;
    // The process runs in "/", so relative paths are settled here.
    auto setup = setup_;
    auto& environment = setup.setting.environment;
    for (const auto& [name, path] : operator_authorities(environment)) environment[name] = path;
    for (auto& secret : setup.setting.rules.secrets) {
      if (const auto path = key_file_of(secret, environment)) secret.from = "file:" + *path;
    }
    auto [ours, theirs] = TRY(make_socket_pair());
    // In a session of its own, so that Ctrl-C reaches the lane's command and not its way out.
    process_ = TRY(spawn({.argv = {setting().program},
                          .environment = LaneReach(setting()).safe_environment(environment),
                          .folder = "/",
                          .streams = {theirs.get(), -1, -1},
                          .new_session = true}));
    theirs.reset();
    channel_ = std::move(ours);
    TRY(wire::send_words(channel_.get(), encode(std::move(setup))));
    if (certified_hosts(setting().rules).empty()) return {};
    const auto answer = wire::receive_words(channel_.get());
    if (!answer)
      return fail("the broker could not make a certificate for ",
                  join(certified_hosts(setting().rules), ", "));
    own_authority_ = answer->words.front();
    system_authorities_ = answer->words.back();
    return {};
  }

 private:
  [[nodiscard]] std::vector<Secret> all_secrets() const {
    auto secrets = setting().rules.secrets;
    secrets.insert(secrets.end(), setting().withheld.begin(), setting().withheld.end());
    return secrets;
  }

  [[nodiscard]] const Setting& setting() const { return setup_.setting; }

  // A broker that has stopped is never started again: what it knew of approvals went with it.
  Result<> order(const Strings& words, std::span<const int> descriptors) {
    if (!started_) TRY(start());
    if (channel_ && wire::send_words(channel_.get(), words, descriptors)) return {};
    return fail("the broker has stopped, so the lane has no way out");
  }

  // False at the end of the stream.
  bool read_events(std::vector<Json>& events) {
    std::array<char, 65536> buffer;
    const auto count = ::recv(channel_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count <= 0) return count < 0 && (errno == EAGAIN || errno == EINTR);
    unread_.append(buffer.data(), count);
    const auto whole = unread_.rfind('\n') + 1;
    for (const auto& line : split(std::string_view(unread_).substr(0, whole), '\n')) {
      auto event = parse_json(line);
      if (!event) continue;
      stop_explained_ = stop_explained_ || (*event)["type"] == "broker_stopped";
      events.push_back(std::move(*event));
    }
    unread_.erase(0, whole);
    return static_cast<std::size_t>(count) < buffer.size() || read_events(events);
  }

  Setup setup_;
  std::vector<Amendment> amendments_;
  std::optional<Child> process_;
  UniqueFd channel_;
  std::string own_authority_;
  std::string system_authorities_;
  std::string unread_;
  bool started_ = false;
  bool stop_explained_ = false;
};

}  // namespace

Result<std::unique_ptr<Broker>> Broker::open(const Setting& setting) {
  TRY(validate(setting.rules));
  Setup setup{.setting = setting};
  for (const auto& secret : setting.rules.secrets) {
    setup.keys.emplace_back();
    if (!secret.upstream.empty()) setup.keys.back() = TRY(resolve_key(secret, setting));
  }
  if (setting.program.empty()) setup.setting.program = TRY(this_install()).libexec("lane-broker");
  // Where lanekeep is built in the work tree, the program must be running before the lane can replace it.
  const bool can_wait = setting.rules.network.empty() && setting.rules.secrets.empty() &&
                        !LaneReach(setting).touches(setup.setting.program);
  auto broker = std::make_unique<BrokerProcess>(std::move(setup));
  if (!can_wait) TRY(broker->start());
  return broker;
}

}  // namespace lanekeep::broker
