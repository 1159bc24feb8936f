#include "lane/workspace/copy/ignored_folders.hpp"

namespace lanekeep::workspace {

Result<Strings> try_overlays(const Strings& folders, const std::string& /*scratch*/) {
  return Strings(folders.size(), "this system has no overlays");
}

}  // namespace lanekeep::workspace
