// An operator who has the real agents installed, no route out, and a terminal.
#pragma once

#include "common/sys/quote.hpp"
#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {

// A shell in tmux, seen as its user sees it.
class Pane {
 public:
  explicit Pane(const Workspace& space) : space_(space) { tmux("-f /dev/null new -d -x 150 -y 50 sh"); }
  Pane(const Pane&) = delete;
  Pane& operator=(const Pane&) = delete;
  ~Pane() { space_.sh(client_ + "kill-server"); }

  std::string tmux(const std::string& words) const {  // NOLINT(modernize-use-nodiscard)
    return space_.ok(client_ + words);
  }
  [[nodiscard]] std::string screen() const { return tmux("capture-pane -p -J"); }
  void press(const std::string& key) const { tmux("send-keys " + key); }
  void enter(const std::string& line) const {
    tmux("send-keys -l " + shell_quote(line));
    wait_for(line.substr(0, 20));
    // An agent takes a key that follows at once for part of a paste.
    space_.ok("sleep 0.3");
    press("Enter");
  }
  void wait_for(const std::string& text) const {
    try {
      wait_until([&] { return contains(screen(), text); });
    } catch (const std::runtime_error&) {
      throw std::runtime_error(concat("the screen never showed `", text, "`:\n", screen()));
    }
  }

 private:
  static inline int count_ = 0;
  const Workspace& space_;
  const std::string client_ = concat("tmux -S ../tmux-", ++count_, ' ');
};

class AgentSpace : public ::testing::Test {
 protected:
  AgentSpace() : space((seal_network(), current_user())) { space.timeout = std::chrono::minutes(5); }

  void SetUp() override {
    if (!add_tools(space, "LANEKEEP_TEST_NODE") || !add_tools(space, "LANEKEEP_TEST_AGENTS"))
      GTEST_SKIP() << "the agent programs are installed by ./dev test";
    // Claude Code leaves a tool out of the list until the model looks for it.
    space.environment["ENABLE_TOOL_SEARCH"] = "false";
  }

  void keep_at_home(const std::string& path, std::string_view content) const {
    space.write(concat(space.home(), '/', path), content);
    if (content.starts_with("#!")) space.ok("chmod +x ~/" + path);
  }

  LaneSpace space;
};

}  // namespace lanekeep::test
