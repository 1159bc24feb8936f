#include "lane/agents/packages/opening.hpp"

#include <algorithm>
#include <array>

#include "broker/destination.hpp"
#include "lane/agents/packages/credentials.hpp"
#include "lane/agents/packages/managers.hpp"

namespace lanekeep::agents {
namespace {

struct Manager {
  std::string_view registry;
  std::string_view program;
  Result<Configuration> (*ask)(const Inquiry&);
};

constexpr std::array kManagers{Manager{"npm", "npm", ask_npm}, Manager{"pypi", "pip", ask_pip},
                               Manager{"cargo", "cargo", ask_cargo}, Manager{"go", "go", ask_go}};

void append(auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); }

Result<broker::Rules> rules_for(const Configuration& configuration, const std::string& purpose) {
  broker::Rules rules;
  Strings destinations = configuration.other_destinations;
  for (const auto& registry : configuration.registries) {
    const auto to = TRY(broker::parse_url(registry.url)).to;
    if (std::ranges::count(destinations, to.text()) == 0) destinations.push_back(to.text());
    if (configuration.redirects || needs_the_broker(registry)) rules.package_registries.push_back(registry);
  }
  for (const auto& to : destinations) {
    rules.network.push_back({to, purpose});
    if (const auto server = broker::parse_destination(to)) rules.own_servers.push_back(server->text());
  }
  TRY(broker::validate(rules));
  return rules;
}

void configure_lane(const Configuration& configuration, run::Task& task) {
  auto& environment = task.policy.environment;
  environment.set.insert(configuration.variables.begin(), configuration.variables.end());
  append(environment.drop, configuration.dropped);
  task.renewed_files.insert(configuration.files.begin(), configuration.files.end());
  for (const auto& cache : configuration.caches) {
    if (std::ranges::count(task.caches, cache) == 0) task.caches.push_back(cache);
  }
  // /etc and /opt are shown, and so is a toolchain's folder in the home.
  append(task.policy.boundary.hide, configuration.token_files);
}

// Setup may have had a token that the command's own broker knows nothing of.
void withhold_tokens(const Configuration& configuration, const Environment& environment, Strings& dropped) {
  for (const auto& registry : configuration.registries) {
    for (const auto& secret : {broker::token_of(registry), registry.password}) {
      for (const auto& [name, value] : environment) {
        if (secret.size() >= broker::kShortestSought && contains(value, secret)) dropped.push_back(name);
      }
    }
  }
}

Result<> open_registry(const Manager& manager, const broker::Setting& host, run::Task& task) {
  auto& policy = task.policy;
  const bool for_command = std::ranges::count(policy.registries, manager.registry) > 0;
  if (!for_command && std::ranges::count(policy.setup_registries, manager.registry) == 0) return {};
  const auto configuration = TRY(manager.ask(Inquiry(host)));
  const auto rules = TRY(rules_for(configuration, concat("install packages with ", manager.program)));
  (for_command ? policy.broker : policy.setup_broker).add(rules);  // Setup has the command's registries too.
  configure_lane(configuration, task);
  withhold_tokens(configuration, host.environment, policy.environment.drop);
  return {};
}

}  // namespace

Result<> open_registries(const broker::Setting& host, run::Task& task) {
  for (const auto& manager : kManagers) {
    const auto opened = open_registry(manager, host, task);
    if (!opened) return fail("cannot open the ", manager.registry, " registry: ", opened.error().message);
  }
  return {};
}

}  // namespace lanekeep::agents
