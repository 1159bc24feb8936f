// --publish, lane publish, and the ports in lane list.
#include <csignal>

#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/live/live_space.hpp"

namespace lanekeep::test {
namespace {

using Ports = LiveForEachUser;
FOR_EACH_USER(Ports);

TEST_P(Ports, AServerOnEitherFamilyIsListedAndPublishedOnTheLoopbackAlone) {
  for (const std::string place : {"--copy", "--worktree", ""}) {
    space.detach(place + " --publish 8100:3000",
                 "socat TCP4-LISTEN:3000,bind=127.0.0.1,fork EXEC:cat & socat "
                 "TCP6-LISTEN:3001,bind=[::1],fork EXEC:cat &");
    wait_until([&] { return space.entry().at("ports") == Json{3000, 3001}; });
    EXPECT_THAT(space.ok("lane list"), HasSubstr("3000 at localhost:8100, 3001"));
    EXPECT_THAT(space.sh("socat -u /dev/null TCP:127.0.0.1:3001"), Exits(1));
    EXPECT_EQ(space.ok("lane publish one 3001"), "http://localhost:3001\n");
    for (const std::string address : {"127.0.0.1:8100", "[::1]:8100", "127.0.0.1:3001"})
      EXPECT_EQ(space.ok("head -c 3M /dev/zero | socat -t 30 - TCP:" + address + " | wc -c"), "3145728\n")
          << address;
    EXPECT_EQ(space.ok("awk '$4 == \"0A\" && $2 ~ /:1FA4$/ { print $2 }' /proc/net/tcp /proc/net/tcp6"),
              "0100007F:1FA4\n00000000000000000000000001000000:1FA4\n");
    EXPECT_THAT(space.interventions(), StartsWith("publish 8100:3000\npublish 3001:3001\n"));
    EXPECT_THAT(space.finish(), Exits(0));
    EXPECT_THAT(space.sh("socat -u /dev/null TCP:127.0.0.1:8100"), Exits(1));
    space.ok("lane discard one --force");
  }
}

TEST_P(Ports, WhatCannotBePublishedIsRefusedWithTheFix) {
  space.detach("--publish 8100");
  EXPECT_THAT(space.sh("lane run --copy --publish 8100 -- true").err,
              HasSubstr("give another as HOST_PORT:8100"));
  EXPECT_THAT(space.sh("lane run --copy --publish 61780 -- true").err, HasSubstr("is the broker's"));
  EXPECT_THAT(space.lane_folders(), ElementsAre("one"));
  EXPECT_THAT(space.sh("lane publish one 8200:61780").err, HasSubstr("is the broker's"));
  for (const std::string bad : {"0.0.0.0:80:80", "70000", "0", "http", "1:"})
    EXPECT_THAT(space.sh("lane publish one " + bad).err, HasSubstr("write PORT or HOST_PORT:PORT")) << bad;
  EXPECT_GT(space.json("lane publish one 0:5000 --json").at("host_port"), 1023);
  // With no server there yet, a connection just closes.
  EXPECT_EQ(space.ok("socat -u TCP:127.0.0.1:8100 -"), "");
}

TEST(Vite, ReloadsAModuleInABrowserWithoutReloadingThePage) {
  LiveSpace space;
  if (!add_tools(space, "LANEKEEP_TEST_NODE") || !add_tools(space, "LANEKEEP_TEST_VITE"))
    GTEST_SKIP() << "Vite is found by ./dev test";
  const auto browser = space.sh("command -v chromium || command -v google-chrome").out;
  ASSERT_FALSE(browser.empty() && in_ci());
  if (browser.empty()) GTEST_SKIP() << "there is no chromium on PATH";
  space.write("index.html", R"(<body><script type="module" src="/main.js"></script>)");
  space.write("word.js", "export default 'first'");
  space.write("main.js", R"(import word from './word.js'
const show = (text) => console.log('page: ' + (document.body.innerText += text + '.'))
import.meta.hot.accept('./word.js', (next) => show(next.default))
import.meta.hot.on('greeting', () => show(word))
import.meta.hot.send('hello'))");
  space.write("vite.config.mjs", R"(export default { cacheDir: '/tmp/vite', plugins: [
  { configureServer(server) { server.ws.on('hello', (_, client) => client.send('greeting')) } }] })");
  space.ok(concat("lane run --detach --name one --copy --publish 5173 --read ",
                  variable("LANEKEEP_TEST_VITE"), "/.. -- vite"));
  wait_until([&] { return space.entry().at("ports") == Json::array({5173}); });
  auto chromium = must(spawn(space.shell(
      concat("exec ", trim(browser),
             " --headless --no-sandbox --disable-gpu --enable-logging=stderr --remote-debugging-port=0 "
             "--user-data-dir=$HOME/browser http://localhost:5173 >../browser.log 2>&1"))));
  space.wait_for_output("cat ../browser.log", "page: first.");
  space.inside("sed -i s/first/second/ word.js");
  space.wait_for_output("cat ../browser.log", "second.");
  EXPECT_THAT(space.read("../browser.log"), HasSubstr("page: first.second."));
  chromium.signal(SIGTERM);
  must(chromium.wait());
}

}  // namespace
}  // namespace lanekeep::test
