#include "broker/server/service.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>

#include "broker/announcement.hpp"
#include "broker/server/identity.hpp"
#include "broker/server/renewal.hpp"
#include "broker/server/session.hpp"
#include "broker/server/system_authorities.hpp"
#include "common/sys/descriptor_limit.hpp"
#include "common/sys/file.hpp"
#include "common/sys/system.hpp"
#include "common/wire/words.hpp"
#include "envscrub/spellings.hpp"

namespace lanekeep::broker {
namespace {

class Service {
 public:
  Service(Context& context, int channel) : context_(context), channel_(channel) {}

  void run() {
    // Asio would make a descriptor non-blocking only to read or write it, and here it only waits.
    watch(UniqueFd(::fcntl(channel_, F_DUPFD_CLOEXEC, 0)), [this](int) { return take_order(); });
    loop_.run();
  }

 private:
  using Descriptor = boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type>;
  using OnReadable = std::function<bool(int)>;  // False to stop watching, and close.

  void watch(UniqueFd fd, const OnReadable& on_readable) {
    await(std::make_shared<Descriptor>(loop_, fd.release()), on_readable);
  }

  void await(const std::shared_ptr<Descriptor>& descriptor, const OnReadable& on_readable) {
    descriptor->async_wait(Descriptor::wait_read, [this, descriptor, on_readable](const auto& error) {
      if (!error && on_readable(descriptor->native_handle())) await(descriptor, on_readable);
    });
  }

  bool take_order() {
    auto order = wire::receive_words(channel_);
    if (!order) {
      loop_.stop();
      return false;
    }
    auto& words = order->words;
    words.resize(3);
    const auto number = parse_number(words[1]).value_or(0);
    if (words[0] == control::kDecision) {
      context_.approvals.decide(number, static_cast<Decision>(parse_number(words[2]).value_or(0)));
    }
    if (words[0] == control::kRelease) context_.meter.release(number);
    if (words[0] == control::kAllow || words[0] == control::kDeny)
      context_.amendments.add({words[0] == control::kAllow, words[1], words[2]});
    Arrival arrival{static_cast<std::uint16_t>(number)};
    const bool is_direct = words[0] == control::kDirectConnection || words[0] == control::kDirectListener;
    if (is_direct) {
      auto to = parse_destination(words[1]);
      if (!to) return true;
      arrival = {kProxyPort, std::move(*to)};
    }
    for (auto& fd : order->descriptors) {
      if (words[0] == control::kConnection || words[0] == control::kDirectConnection)
        start_session(context_, context_.lane, std::move(fd), arrival);
      else if ((words[0] == control::kListener || is_direct) && set_nonblocking(fd.get())) {
        watch(std::move(fd), [this, arrival](int listener) {
          return accept_sessions(context_, context_.lane, listener, arrival);
        });
      }
    }
    return true;
  }

  Context& context_;
  int channel_;
  boost::asio::io_context loop_{1};
};

Result<> prepare(Context& context, const Strings& keys) {
  const auto& rules = context.setting.rules;
  context.lane.egress = TRY(Egress::make(rules.network, rules.own_servers));
  for (std::size_t index = 0; index < rules.secrets.size(); ++index) {
    const auto& secret = rules.secrets[index];
    Party party{TRY(Egress::make(exceptions_of(secret))), &secret};
    if (secret.upstream.empty()) {
      context.commands[&secret] = std::move(party);
      continue;
    }
    auto upstream = TRY(parse_url(secret.upstream));
    Strings spellings;
    for (const auto& key :
         secret.credential == Credential::kEndpoint ? credentials_of(secret) : Strings{keys.at(index)})
      std::ranges::move(envscrub::spellings_of(key), std::back_inserter(spellings));
    context.brokered[port_of_secret(index)] = {std::move(party), std::move(upstream), keys.at(index),
                                               std::move(spellings)};
  }
  return {};
}

Result<> prepare_registries(Context& context, int channel) {
  const auto& rules = context.setting.rules;
  for (const auto& registry : rules.package_registries) {
    const auto token = token_of(registry);
    auto spellings = token.empty() ? Strings{} : envscrub::spellings_of(token);
    if (registry.password.size() >= kShortestSought) {
      for (auto& spelling : envscrub::spellings_of(registry.password))
        spellings.push_back(std::move(spelling));
    }
    context.registries.push_back(
        {TRY(parse_url(registry.url)), registry.authorization, std::move(spellings)});
  }
  std::ranges::stable_sort(context.registries, std::greater{},
                           [](const auto& registry) { return registry.url.target.size(); });
  const auto hosts = certified_hosts(rules);
  if (hosts.empty()) return {};
  const auto identity = TRY(make_identity(hosts));
  context.identity = identity.context;
  return wire::send_words(channel,
                          {identity.authority, find_system_authorities(context.setting.environment)});
}

Result<> serve_lane(int channel, EventLog& events) {
  TRY(keep_memory_private());  // Before any key arrives.
  auto setup = TRY(decode_setup(TRY(wire::receive_words(channel)).words));
  // Never destroyed, since sessions use it until the process ends.
  static auto& context = *new Context(std::move(setup.setting), events);
  TRY(prepare(context, setup.keys));
  TRY(prepare_registries(context, channel));
  Service(context, channel).run();
  return {};
}

}  // namespace

void run_service(int channel) {
  raise_descriptor_limit();
  EventLog events(channel);
  const auto served = serve_lane(channel, events);
  if (!served) events.record_always(Event("broker_stopped").text("reason", served.error().message));
  stop_renewing();
  events.close();
  ::_exit(served ? 0 : 1);
}

}  // namespace lanekeep::broker
