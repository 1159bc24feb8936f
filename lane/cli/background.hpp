// A lane that can outlive the `lane` that the operator started.
//
// The run takes place in a fork, which until it is detached stays in the same job at the same terminal. The
// first process only waits for it, and stands for it to the operator's shell. Detaching is then no more than
// the fork leaving the session and the first process returning: there is no daemon, and nothing to hand over.
#pragma once

#include "lane/run/lane_run.hpp"

namespace lanekeep::cli {

// Whether a lane with these streams would have the whole of a terminal, and so could be left by a key.
bool has_whole_terminal(const run::StreamChoice& streams);

// Runs a lane, and tells the listener of its events. Where another lane is in the way, the string gets its
// name.
using LaneRunner = std::function<Result<run::Ended>(const run::Listener&, std::string&)>;

// Does `work` in a fork, or in this process where `streams` are never detached. Returns once it has ended or
// has been detached. No database may be open, and no thread running.
Result<run::Ended> run_detachably(run::StreamChoice& streams, const run::Listener& listener,
                                  std::string& conflict, const LaneRunner& work);

// For a terminal whose lane was killed, and could not do this itself.
void reset_terminal(int fd, const termios& modes);

void say_how_to_return(const std::string& lane);

}  // namespace lanekeep::cli
