#include "lane/relay/own_process.hpp"

namespace lanekeep::run {

void end_with_parent(bool /*wanted*/) {}

bool give_up_all_but_streams() { return false; }

}  // namespace lanekeep::run
