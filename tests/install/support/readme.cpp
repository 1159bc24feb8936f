#include "tests/install/support/readme.hpp"

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

std::vector<ReadmeCommand> readme_commands(CommandKind kind) {
  std::vector<ReadmeCommand> commands;
  std::string fence;
  for (const auto& line : split(must(read_file(source_path("README.md"))), '\n')) {
    if (line.starts_with("```")) {
      fence = fence.empty() ? line : "";
    } else if (fence == "```console" && !line.starts_with("$ ")) {
      commands.back().shown.push_back(line);
    } else if (!fence.empty() && fence != "```text") {  // That shows a conversation, which others test.
      commands.push_back({line.substr(fence == "```console" ? 2 : 0)});
    }
  }
  std::erase_if(commands, [&](const ReadmeCommand& command) {
    return kind != (command.line.starts_with("./dev ")  ? CommandKind::kDev
                    : command.line.starts_with("sudo ") ? CommandKind::kInstall
                                                        : CommandKind::kUse);
  });
  if (commands.empty()) throw std::runtime_error("README.md has no such command");
  return commands;
}

}  // namespace lanekeep::test
