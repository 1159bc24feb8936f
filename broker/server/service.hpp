// The broker's main loop: orders from `lane`, and connections from the lane's listeners.
#pragma once

namespace lanekeep::broker {

// Serves until `lane` closes `channel` or dies, and then ends the process with every connection in it.
[[noreturn]] void run_service(int channel);

}  // namespace lanekeep::broker
