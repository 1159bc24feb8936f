#include "lane/run/debugging.hpp"

#include "common/host/debug_log.hpp"
#include "common/sys/debug.hpp"
#include "common/wire/json.hpp"
#include "envscrub/scrub.hpp"

namespace lanekeep::run {

Result<> start_debug_log() {
  TRY(debug::start_log("lane"));
  if (!debug::is_on()) return {};
  envscrub::RedactionRules rules;
  for (const auto& [name, value] : current_environment()) {
    if (envscrub::rule_on(name, value, {}).secret) rules.values.push_back(value);
  }
  return keep_out_of_debug_log(rules);
}

Result<> keep_out_of_debug_log(const envscrub::RedactionRules& rules) {
  if (!debug::is_on()) return {};
  const auto redactor = std::make_shared<envscrub::Redactor>(TRY(envscrub::Redactor::make(rules)));
  debug::also_redact_with([redactor](std::string_view text) { return redactor->redact(text); });
  return {};
}

void log_for_debugging(const Event& event) {
  if (!debug::is_on()) return;
  if (const auto* seen = std::get_if<record::Event>(&event))
    debug::log("ruling", to_json_text(record::encode(*seen)));
  if (const auto* ready = std::get_if<Ready>(&event)) {
    for (const auto& [name, status, by, detail] : ready->contract)
      debug::log("ruling", name, " is ", to_text(status), by.empty() ? "" : " by ", by, ": ", detail);
  }
}

}  // namespace lanekeep::run
