#include "lane/policy/scope.hpp"

#include <algorithm>
#include <array>
#include "broker/narrowing.hpp"

namespace lanekeep::policy {
namespace {

constexpr std::string_view kMayChange = "may change ";
constexpr std::string_view kAtMost = " at most ";

// By spelling alone, so it errs towards calling a glob wider.
bool glob_covers(std::string_view wide, std::string_view narrow) {
  if (wide == "**") return true;
  if (wide.ends_with("/**")) wide.remove_suffix(3);
  return wide.find_first_of("*?[") == std::string_view::npos && narrow.starts_with(concat(wide, '/'));
}

// Whether both lines bound the same thing, and `tight` by no greater a number.
bool bound_implies(std::string_view tight, std::string_view loose) {
  const auto number = loose.rfind(' ') + 1;
  const auto bounded = loose.substr(0, number);
  if (!bounded.ends_with(kAtMost) || !tight.starts_with(bounded)) return false;
  const auto low = parse_number(tight.substr(number));
  return low && low <= parse_number(loose.substr(number));
}

}  // namespace

Strings scope_of(const Policy& policy, const Strings& granted) {
  Strings lines;
  const auto add = [&](std::string_view start, const Strings& items) {
    for (const auto& item : items) lines.push_back(concat(start, item));
  };
  add("may ", granted);
  if (policy.boundary.profile != wire::Profile::kLocked)
    add(kMayChange, policy.own.empty() ? Strings{"**"} : policy.own);
  add("may be given a copy of ", policy.carry);
  // Otherwise a wider exception that such a one had overridden would come into force unasked.
  for (const auto* rules : {&policy.broker, &policy.setup_broker})
    add("must send only listed requests to ", broker::narrowed_destinations(*rules));
  add("must not see ", policy.boundary.hide);
  add("must not see the variable ", policy.environment.drop);
  add("must pass the test ", policy.tests);
  add("must pass the earlier version of ", policy.test_files);
  add("must pass the integration test ", policy.integration.tests);
  add("must leave no diff after ", policy.integration.migrations);
  add("must leave no diff after ", policy.integration.generated);
  add("must have a rollback to use ", consequential_keys(policy));
  if (policy.consequential) lines.emplace_back("must have a rollback");
  if (!policy.integration.shadow) lines.emplace_back("must have a verification record");

  const auto& limits = policy.boundary.limits;
  const auto bounds =
      std::to_array<std::pair<std::string_view, std::uint64_t>>({{"commits", policy.commits},
                                                                 {"milliseconds", limits.time.count()},
                                                                 {"bytes of memory", limits.memory},
                                                                 {"bytes of disk", limits.disk},
                                                                 {"processors", limits.cpus},
                                                                 {"processes", limits.processes}});
  for (const auto& [what, most] : bounds) {
    if (most != 0) lines.push_back(concat("must keep ", what, " to", kAtMost, most));
  }
  return lines;
}

Strings widenings(const Strings& before, const Strings& now) {
  Strings difference;
  for (const auto& line : now) {
    const auto allows = [&](const std::string& old) {
      return old == line || (old.starts_with(kMayChange) && line.starts_with(kMayChange) &&
                             glob_covers(old.substr(kMayChange.size()), line.substr(kMayChange.size())));
    };
    if (line.starts_with("may ") && std::ranges::none_of(before, allows)) difference.push_back("+ " + line);
  }
  for (const auto& old : before) {
    const auto demands = [&](const std::string& line) { return line == old || bound_implies(line, old); };
    if (old.starts_with("must ") && std::ranges::none_of(now, demands)) difference.push_back("- " + old);
  }
  return difference;
}

}  // namespace lanekeep::policy
