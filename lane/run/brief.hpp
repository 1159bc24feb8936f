// What an agent is told about its lane.
#pragma once

#include "lane/run/task.hpp"

namespace lanekeep::run {

// The rules, as the agent is told them. Markdown.
std::string brief_for(const Task& task);

}  // namespace lanekeep::run
