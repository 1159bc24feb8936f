// Shell text under lane-guard, and the same without it as the control.
#pragma once

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/terminal.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {

inline std::string guarded(std::string_view script, std::string_view flags = "") {
  return concat("lane-guard ", flags, " -- sh -c ", shell_quote(script));
}

inline std::string python(std::string_view code) { return "python3 -c " + shell_quote(code); }

// Prints the errno's name, or "ok". `arguments` is Python.
inline std::string system_call(long number, std::string_view arguments = "0") {
  return python(concat("import ctypes, errno, os\nc = ctypes.CDLL(None, use_errno=True)\nr = c.syscall(",
                       number, ", *[ctypes.c_long(a) if isinstance(a, int) else a for a in [", arguments,
                       "]])\nprint('ok' if r >= 0 else errno.errorcode[ctypes.get_errno()])"));
}

class InRepository : public ForEachUser {
 protected:
  void SetUp() override { space.init_repo(); }

  // The lane starts, the script fails in it, and then succeeds outside it.
  void expect_blocked(const std::string& script, std::string_view flags = "",
                      const std::string& wrapper = "") {
    const auto inside = space.sh(wrapper + guarded("echo started; " + script, flags));
    EXPECT_THAT(inside.out, StartsWith("started")) << script << '\n' << inside.err;
    EXPECT_THAT(inside, Fails()) << "not blocked: " << script;
    EXPECT_THAT(space.sh(script), Exits(0)) << "the control failed: " << script;
  }

  // lane-guard stops with one line, and the command does not run.
  void expect_refused(std::string_view flags, const std::string& reason, const std::string& wrapper = "") {
    const auto result = space.sh(wrapper + guarded("echo ran", flags));
    EXPECT_THAT(result, Exits(125)) << flags;
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr(reason));
    EXPECT_EQ(split(result.err, '\n').size(), 1U) << result.err;
  }

  std::string in_lane(const std::string& script, std::string_view flags = "") {
    return space.ok(guarded("set -e; " + script, flags));
  }

  // "STATUS BY" for one row of the contract.
  std::string contract_row(const std::string& name, std::string_view flags = "",
                           const std::string& wrapper = "") {
    return std::string(trim(space.ok(
        concat(wrapper, "lane-guard --json ", flags, " | jq -r '.", name, R"( | .status + " " + .by')"))));
  }

  // A server of the test's own that answers "canary". An address that starts with @ is abstract.
  Child serve_socket(const std::string& address) {
    auto server = must(spawn(space.shell(
        "exec " +
        python(concat("import socket\ns = socket.socket(socket.AF_UNIX)\ns.bind('", address,
                      "'.replace('@', '\\0'))\ns.listen()\n"
                      "while True:\n  with s.accept()[0] as c: c.send(b'canary', socket.MSG_NOSIGNAL)")))));
    wait_until([&] { return space.sh(visit_socket(address)).status == 0; });
    return server;
  }

  static std::string visit_socket(const std::string& address) {
    return python(concat("import socket\ns = socket.socket(socket.AF_UNIX)\ns.connect('", address,
                         "'.replace('@', '\\0'))\nassert s.recv(6) == b'canary'"));
  }
};

// Prefixes that really take a feature away from the command that follows.
inline std::string refusing_calls(std::string_view rules) {
  return concat("python3 ", shell_quote("../refuse_calls.py"), ' ', rules, " -- ");
}

inline void install_call_refuser(const Workspace& space) {
  space.write("../refuse_calls.py", must(read_file(source_path("tests/guard/refuse_calls.py"))));
}

// The kernel answers only the guard's question about the ABI falsely, and so gets an older kernel's rules.
inline std::string with_landlock_abi(int abi) {
  return concat(
      "strace -qq -o /dev/null -e signal=none -e trace=landlock_create_ruleset -e "
      "inject=landlock_create_ruleset:retval=",
      abi, ' ');
}

}  // namespace lanekeep::test
