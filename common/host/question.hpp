// Asking the operator at the terminal. No answer is a no.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "common/sys/result.hpp"

namespace lanekeep::question {

// Whether stdin and stderr are a terminal that this job has.
bool can_ask();

// Shows the question. What was typed ahead is dropped, so that it cannot answer.
void pose(std::string_view text);

// The next line, trimmed and in lower case; empty at the end of input. Nothing if none comes in time.
std::optional<std::string> answer(std::chrono::milliseconds wait);

// Waits for one of the `keys`, with no Enter. Nothing after Ctrl-C, Ctrl-D or the loss of the terminal.
std::optional<char> choose(std::string_view text, std::string_view keys);

// Waits for a yes or a no.
Result<bool> confirm(std::string_view text);

}  // namespace lanekeep::question
