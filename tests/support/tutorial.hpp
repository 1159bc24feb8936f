// The tutorial, as a script that tests can run.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

enum class VmBlocks { kLeftOut, kIncluded };

// The tutorial's `sh` blocks as one script, with stderr on stdout. It stops at a command that fails, except
// that the last command of a block marked `sh exits=N` must end with that status.
inline std::string tutorial_script(VmBlocks vm_blocks) {
  constexpr std::string_view kFailing = "```sh exits=";
  std::string script = "exec 2>&1\n";
  std::string fence;
  Strings block;
  for (const auto& line : split(must(read_file(source_path("docs/tutorial.md"))), '\n')) {
    if (!line.starts_with("```")) {
      block.push_back(line);
      continue;
    }
    if (fence.starts_with(kFailing))
      block.back() = concat("s=0; ", block.back(), " || s=$?; test $s = ", fence.substr(kFailing.size()));
    if (fence.starts_with("```sh") && (fence != "```sh vm" || vm_blocks == VmBlocks::kIncluded))
      script += join(block, "\n") + '\n';
    fence = fence.empty() ? line : "";
    block.clear();
  }
  return script;
}

}  // namespace lanekeep::test
