// The operator's own instruction files for an agent. They lie beside its credentials.
#pragma once

#include "broker/setting.hpp"
#include "lane/agents/preset.hpp"

namespace lanekeep::agents {

// The files for the lane's HOME, with `brief` after the main one. Only Markdown is brought, judged by where
// a symlink leads, and any credential that was pasted into it is masked.
Result<Files> instruction_files(const Preset& preset, const std::string& brief, const broker::Setting& host);

}  // namespace lanekeep::agents
