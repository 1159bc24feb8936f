// The servers of this folder, and the real programs that talk to them.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

inline constexpr const char* kModelKey = "made-up-model-key-93d41f6a";
inline constexpr const char* kRegistryToken = "made-up-registry-token-5c1e9b07";  // As in registry.py.

// Runs NAME.py, and gives the workspace its ports as variables.
class StandIn {
 public:
  StandIn(Workspace& space, const std::string& name, const std::string& arguments = "");

  void write(const std::string& file, std::string_view content) const;
  // The requests that have arrived since the last call.
  [[nodiscard]] std::string take_seen() const;

 private:
  const Workspace& space_;
  std::string folder_;
  UniqueFd lifeline_;
  std::optional<Child> process_;
};

// Puts the folder that `./dev test` names in `variable_name` first on the workspace's PATH. Without one the
// test is to be skipped; in CI it fails.
bool add_tools(Workspace& space, const char* variable_name);

// The files that hold `text`, in the work tree and in all that lanekeep stores.
std::string files_holding(const Workspace& space, const std::string& text);

// A shell script that prints all that a process can learn of its variables, its neighbours and its HOME.
inline constexpr const char* kLookAround = R"(
  env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n'
  cat ~/.npmrc "$OPERATOR/.npmrc" 2>/dev/null || true
)";

}  // namespace lanekeep::test
