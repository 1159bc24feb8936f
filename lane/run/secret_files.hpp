// The scrubber keeps credentials out of a lane's variables, but not out of its files. A lane that can read a
// file such as `.env` must not be told, or tell its operator, that its secrets are safe.
#pragma once

#include "common/wire/contract.hpp"
#include "common/wire/plan.hpp"
#include "evidence/baseline.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::run {

// Makes the contract's `secrets` row partial if the lane can read a file with a secret's name, and has it
// name those files and the flag that hides them. The work tree is not walked again, so what lies in a wholly
// ignored folder is not found.
void note_secret_files(wire::Contract& contract, const Task& task, const wire::Plan& plan,
                       const evidence::Baseline& baseline);

// Each weakens the contract's row of its name, or becomes a new one.
void add_caveats(wire::Contract& contract, const wire::Contract& caveats);

}  // namespace lanekeep::run
