// The operator's own instruction files for an agent. They lie beside its credentials.
#pragma once

#include "broker/setting.hpp"
#include "envscrub/redactor.hpp"
#include "lane/agents/preset.hpp"

namespace lanekeep::agents {

// Where the operator has the agent's settings.
std::string folder_on_host(const Preset& preset, const Environment& environment);

// It knows the operator's credentials, and the policy's patterns.
Result<envscrub::Redactor> redactor_for(const broker::Setting& host);

// The files for the lane's HOME, with `brief` after the main one. Only Markdown is brought, judged by where
// a symlink leads, and any credential that was pasted into it is masked.
Result<Files> instruction_files(const Preset& preset, const std::string& brief, const broker::Setting& host);

}  // namespace lanekeep::agents
