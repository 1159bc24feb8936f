// Lanes with no network namespace, whose brokers share the machine's loopback.
#include "tests/guard/guarded.hpp"
#include "tests/support/canary.hpp"
#include "tests/support/refusal.hpp"

namespace lanekeep::test {
namespace {

class WithoutANetworkNamespace : public InRepository {
 protected:
  void SetUp() override {
    InRepository::SetUp();
    install_call_refuser(space);
  }

  static std::string lane(const std::string& name, const std::string& script,
                          const std::string& refused = "") {
    return concat(refusing_calls("clone=EPERM:0x40000000 " + refused),
                  "lane run --best-effort --allow-empty --worktree --own ", name, " --name ", name,
                  " -- sh -ec ", shell_quote(script));
  }

  // Returns the lane, which goes on running, and its broker's port.
  std::pair<Child, std::string> start(const std::string& name, const std::string& refused = "") {
    auto running = must(spawn(
        space.shell(concat("exec ", lane(name, "echo port ${http_proxy##*:} .; exec sleep 600", refused),
                           " >../", name, " 2>&1"))));
    std::string log;
    wait_until(
        [&] { return (log = read_file(concat(space.root(), '/', name)).value_or("")).ends_with(" .\n"); });
    return {std::move(running), split(log.substr(log.rfind("port ")), ' ').at(1)};
  }

  // Succeeds if a broker answers, which it does here without asking anyone: lane-exec lists its bindings.
  static std::string ask_broker(const std::string& port) {
    return concat("LANEKEEP_BROKER_PORT=", port, " lane-exec --list");
  }
};
FOR_EACH_USER(WithoutANetworkNamespace);

TEST_P(WithoutANetworkNamespace, LanesRunSideBySideAndEachBrokerServesOnlyItsOwn) {
  const auto [first, port] = start("first");
  EXPECT_THAT(space.sh(ask_broker(port)), Fails());
  const auto second = space.sh(lane("second", concat("lane-exec --list; ", ask_broker("${http_proxy##*:}"),
                                                     "; if ", ask_broker(port), "; then exit 9; fi")));
  EXPECT_THAT(second, Exits(0));
  EXPECT_THAT(second.err, HasSubstr("the broker serves only this lane"));
}

TEST_P(WithoutANetworkNamespace, WhereSocketsCannotBeToldApartTheContractSaysThatTheBrokerIsOpen) {
  const auto [open, port] = start("open", "socket=EAFNOSUPPORT:0x10");  // Netlink.
  EXPECT_THAT(space.sh(ask_broker(port)), Exits(0));
  EXPECT_THAT(space.read("../open"), HasSubstr("every local program can use the broker"));
}

TEST_P(WithoutANetworkNamespace, ASocketIsTiedToTheLoopbackAndReachesOnlyTheBroker) {
  const Canary canary;
  const auto untie = python(
      "import socket\ns = socket.socket()\nprint(s.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, "
      "16), "
      "s.get_inheritable(), flush=True)\ns.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b'')");
  const auto tied = space.sh(lane("tied", untie));
  EXPECT_EQ(tied.out, "b'lo\\x00' False\n");
  EXPECT_THAT(tied.err, HasSubstr("PermissionError"));
  EXPECT_EQ(space.ok(untie), "b'' False\n");
  EXPECT_THAT(space.sh(lane("visit", canary.visit_command())), Fails());
  EXPECT_EQ(canary.visits(), 0);
  EXPECT_THAT(space.sh(canary.visit_command()), Exits(0));
}

TEST_P(WithoutANetworkNamespace, AnApprovedDestinationIsReachedThroughAMovedPort) {
  const auto [first, port] = start("first");
  const Canary canary;
  const auto through = concat("curl -s --http0.9 -p http://host.lane.internal:", canary.port());
  auto command = lane("second", through + " || true");
  command.insert(command.find("--best-effort"),
                 concat("--allow-net host.lane.internal:", canary.port(), " --purpose test "));
  EXPECT_THAT(space.sh(command), Exits(0));
  EXPECT_EQ(canary.visits(), 1);
}

}  // namespace
}  // namespace lanekeep::test
