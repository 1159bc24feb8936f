#include "lane/machine/local/local.hpp"

namespace lanekeep::machine {
namespace {

constexpr const char* kNeedsLinux = "a lane runs in place only on Linux, whose kernel holds its boundary";

}  // namespace

bool has_guard() { return false; }

Result<std::unique_ptr<Machine>> this_machine() { return fail(kNeedsLinux, "; add --vm"); }

Result<PathAccess> explain_local_path(const wire::Boundary& /*boundary*/, const std::string& /*path*/) {
  return fail(kNeedsLinux, "; a lane with --vm gets a copy of the work tree, and sees no path of the host's");
}

}  // namespace lanekeep::machine
