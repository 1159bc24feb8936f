// A key that a lane was ever given stays out of sight of each of its commands, also of those that may not use
// it: its setup, the gate's tests, a follow-up that was not allowed it again.
#pragma once

#include "lane/run/task.hpp"

namespace lanekeep::run {

// Adds the policy's secrets to the task's `known_keys`.
void remember_keys(Task& task);

// Takes them out of the policy, so that no broker serves them.
void withdraw_keys(Task& task);

// The task's known keys, for the broker to keep from its command.
std::vector<broker::Secret> known_secrets(const Task& task);

// A copy of the checkout, in a work tree or a VM, must not take a key's file along.
Result<> check_no_key_is_copied(const Task& task);

}  // namespace lanekeep::run
