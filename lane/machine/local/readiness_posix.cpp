#include "lane/machine/local/local.hpp"

namespace lanekeep::machine {

std::vector<Diagnosis> check_local_lanes(const Install& /*install*/) {
  return {{"in-place", Grade::kNote, "a lane runs in place only on Linux, whose kernel holds its boundary",
           "run each lane with --vm"}};
}

}  // namespace lanekeep::machine
