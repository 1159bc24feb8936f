// The guide, as a script that tests can run.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

enum class VmBlocks { kLeftOut, kIncluded };

// The guide's `sh` blocks as one script, which stops at a command that does not exit as its comment says.
inline std::string guide_script(VmBlocks vm_blocks) {
  constexpr std::string_view kMark = "  # exits ";
  std::string script;
  bool inside = false;
  for (const auto& line : split(must(read_file(source_path("docs/tutorial.md"))), '\n')) {
    const auto mark = line.find(kMark);
    if (line.starts_with("```")) {
      inside = line == "```sh" || (line == "```sh vm" && vm_blocks == VmBlocks::kIncluded);
    } else if (inside && mark != std::string::npos) {
      script += concat("s=0; ", line.substr(0, mark),
                       " || s=$?; test $s = ", line.substr(mark + kMark.size()), '\n');
    } else if (inside) {
      script += line + '\n';
    }
  }
  return script;
}

}  // namespace lanekeep::test
