#include "lane/run/planning.hpp"

#include "common/sys/file.hpp"
#include "envscrub/git_settings.hpp"
#include "envscrub/scrub.hpp"
#include "lane/run/brief.hpp"

#include <algorithm>

namespace lanekeep::run {
namespace {

constexpr std::size_t kLongestAuthorityFile = std::size_t{2} << 20;

// A file of authorities can hold a private key as well.
std::string certificates_in(std::string_view text) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  std::string certificates;
  for (auto begin = text.find(kBegin); begin != std::string_view::npos;
       begin = text.find(kBegin, begin + 1)) {
    const auto end = text.find("-----", begin + kBegin.size());
    if (end == std::string_view::npos || !text.substr(end).starts_with(kEnd)) continue;
    certificates += concat(text.substr(begin, end - begin), kEnd, '\n');
  }
  return certificates;
}

}  // namespace

Result<wire::Plan> make_plan(const Task& task, const std::string& lane, Strings unseen,
                             const Environment& environment, const broker::Broker& broker) {
  wire::Plan plan{.lane = lane,
                  .command = task.command,
                  .worktree = task.repository.worktree,
                  .shown_at = task.shown_at,
                  .folder = task.folder,
                  .unseen = std::move(unseen),
                  .environment = envscrub::scrub(environment, task.policy.environment),
                  .environment_rules = task.policy.environment,
                  .boundary = task.policy.boundary,
                  .brief = brief_for(task),
                  .home_files = task.home_files,
                  .renewed_files = task.renewed_files,
                  .broker_ports = broker.ports()};
  for (const auto& file : broker.withheld_files()) {
    if (std::ranges::count(plan.unseen, file) == 0) plan.unseen.push_back(file);
  }
  for (const auto& [name, file] : broker.authority_files()) {
    auto text = broker.system_authorities();
    if (!file.empty()) text = TRY(read_file(file, kLongestAuthorityFile));
    plan.named_files[name] = certificates_in(text) + broker.own_authority();
  }
  for (const auto& name : broker.withheld_variables()) plan.environment.erase(name);
  for (auto& [name, value] : broker.variables()) plan.environment_rules.set[name] = std::move(value);
  plan.home_files.merge(TRY(envscrub::carried_git_settings(environment, task.repository)));
  return plan;
}

envscrub::RedactionRules redaction_rules(const Task& task, const Environment& environment,
                                         const broker::Broker& broker) {
  envscrub::RedactionRules rules{.values = broker.known_keys(), .patterns = task.policy.redact};
  // With no rules, so that a credential which the operator lets the lane keep is masked too.
  for (const auto& [name, value] : environment) {
    if (envscrub::rule_on(name, value, {}).secret) rules.values.push_back(value);
  }
  return rules;
}

}  // namespace lanekeep::run
