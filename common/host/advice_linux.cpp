#include "common/host/advice.hpp"

#include "common/sys/text.hpp"

namespace lanekeep {

std::string how_to_install(std::string_view debian, std::string_view /*homebrew*/) {
  return concat("run: sudo apt-get install ", debian);
}

}  // namespace lanekeep
