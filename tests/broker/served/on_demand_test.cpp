#include "tests/broker/rig/rig.hpp"

namespace lanekeep::test {
namespace {

using broker::Decision;

class OnDemand : public Rig {
 protected:
  OnDemand() {
    setting.rules.secrets = {
        {.name = "TOKEN", .from = "env:REAL_KEY", .commands = {"tool view *", "tool list"}}};
    setting.environment["PATH"] = concat(space.repo(), "/bin:.:", space.root(), "/tools/bin:/usr/bin:/bin");
    install_tool("echo \"ran $*\"");
  }
  void install_tool(const std::string& script) const {
    space.write("../tools/bin/tool", "#!/bin/sh\n" + servers.expand(script));
    space.ok("chmod +x ../tools/bin/tool");
  }
  broker::Secret& secret() { return setting.rules.secrets[0]; }
  Captured run_once() { return sh_answering("lane-exec tool list", {Decision::kOnce}); }
};

TEST_F(OnDemand, RunsWithTheKeyAndReturnsRedactedOutputAndTheStatus) {
  install_tool(
      R"(echo "${#TOKEN} $2"; echo "<$TOKEN>"; printf %s "$TOKEN" | base64 >&2; echo ACME-1234; exit 7)");
  setting.redact = {"ACME-[0-9]+"};
  open();
  const auto result = sh_answering("lane-exec tool view '$(id); *'", {Decision::kOnce});
  EXPECT_THAT(result, Exits(7));
  EXPECT_THAT(result.out, StartsWith(concat(std::strlen(kKey), " $(id); *\n<")));
  EXPECT_THAT(result.out + result.err,
              AllOf(Not(HasSubstr(kKeyCore)), Not(HasSubstr("bWFkZS11cC9r")), Not(HasSubstr("ACME-1234"))));
  EXPECT_EQ(all_events(),
            "{'type':'approval_request','id':1,'secret':'TOKEN','binding':'tool view "
            "*','command':['tool','view','$(id); *']}\n"
            "{'type':'key_use','secret':'TOKEN','command':['tool','view','$(id); *']}\n");
  EXPECT_THAT(must(list_folder(setting.scratch)), IsEmpty());
}

TEST_F(OnDemand, WhatMatchesNoBindingIsRefusedWithoutAsking) {
  open();
  for (const auto* command :
       {"tool view --web", "tool view 1 2", "tool", "./tool list", "sh -c 'tool list'"}) {
    const auto result = space.sh(concat("lane-exec ", command));
    EXPECT_THAT(result, Exits(126));
    EXPECT_THAT(result.err, HasSubstr("the bindings are: tool view *; tool list"));
  }
  EXPECT_EQ(space.ok("lane-exec --list"), "tool view *\ntool list\n");
  EXPECT_THAT(all_events(), AllOf(HasSubstr("command_refused"), Not(HasSubstr("approval_request"))));
}

TEST_F(OnDemand, AnApprovalServesOnceOrForItsBinding) {
  open();
  const auto result = sh_answering(R"(
      for words in 'view 1' 'view 1' 'view 2' 'view 3' list; do lane-exec tool $words || echo "exit $?"; done)",
                                   {Decision::kOnce, Decision::kNo, Decision::kForLane, Decision::kNo});
  EXPECT_EQ(result.out, "ran view 1\nexit 126\nran view 2\nran view 3\nexit 126\n");
  EXPECT_THAT(result.err, HasSubstr("the operator said no"));
}

TEST_F(OnDemand, NoAnswerIsANoAndALateYesIsNothing) {
  setting.patience.approval = std::chrono::milliseconds(100);
  open();
  EXPECT_THAT(space.sh("lane-exec tool list"), Exits(126));
  must(handle->decide(1, Decision::kForLane));
  must(handle->decide(2, Decision::kForLane));
  await_event(R"({"type":"approval_expired","id":1})");
  EXPECT_THAT(space.sh("sleep 0.2; lane-exec tool list").err, HasSubstr("did not answer"));
  EXPECT_THAT(all_events(), Not(HasSubstr("key_use")));
}

TEST_F(OnDemand, AQuestionIsWithdrawnWhenTheCallerGoes) {
  open();
  {
    const auto caller = must(spawn(space.shell("exec lane-exec tool list 2>/dev/null")));
    await_event("approval_request");
  }
  await_event("approval_expired");
}

TEST_F(OnDemand, TheKeyIsFetchedOnlyAfterAYes) {
  space.write("../tools/bin/op",
              servers.expand("#!/bin/sh\necho fetched >>{HOME}/fetches; printf %s \"$REAL_KEY\""));
  space.ok("chmod +x ../tools/bin/op");
  secret().from = "op://dev/tool/token";
  open();
  EXPECT_THAT(sh_answering("lane-exec tool list", {Decision::kNo}), Exits(126));
  EXPECT_FALSE(space.exists(space.home() + "/fetches"));
  EXPECT_THAT(run_once(), Exits(0));
  EXPECT_EQ(space.read(space.home() + "/fetches"), "fetched\n");
}

TEST_F(OnDemand, NoProgramComesFromWhereTheLaneCanWrite) {
  space.write("bin/tool", "#!/bin/sh\necho planted");
  space.write("../cache/cached", "#!/bin/sh\necho planted");
  space.ok(R"(chmod +x bin/tool ../cache/cached; ln -s /bin/echo hop
              ln -s "$PWD/bin/tool" ../tools/bin/linked; ln -s "$PWD/hop" ../tools/bin/hopping)");
  setting.writable = {space.root() + "/cache"};
  const Strings planted{"linked", "hopping", space.repo() + "/bin/tool", space.root() + "/cache/cached"};
  secret().commands.insert(secret().commands.end(), planted.begin(), planted.end());
  open();
  EXPECT_EQ(run_once().out, "ran list\n");
  for (const auto& program : planted) {
    EXPECT_THAT(space.sh("lane-exec " + program).err, HasSubstr("where the lane can write")) << program;
  }
}

TEST_F(OnDemand, ALaneThatReplacesLaneBrokerRunsNothingOnTheHost) {
  space.ok("cp " + setting.program + " .");
  setting.program = space.repo() + "/lane-broker";
  EXPECT_NE(must(broker::Broker::open({.worktree = space.repo(), .program = setting.program}))->event_fd(),
            -1);
  open();
  space.ok("rm lane-broker; printf '#!/bin/sh\\necho planted' >lane-broker; chmod +x lane-broker");
  EXPECT_EQ(run_once().out, "ran list\n");
}

TEST_F(OnDemand, TheCommandStartsEmptyHandedInAGuard) {
  space.write("notes", "from the work tree");
  space.write(space.home() + "/notes", "from home");
  install_tool(concat("ls -A; cat ", space.repo(),
                      "/notes {HOME}/notes; echo \"$REAL_KEY$SERVERS\"; cat; touch made && echo wrote"));
  open();
  EXPECT_EQ(run_once().out, "\nwrote\n");
  EXPECT_THAT(space.ok("cd $SERVERS/www; ../../tools/bin/tool"), HasSubstr("from the work treefrom home"));
}

TEST_F(OnDemand, TheCommandReachesItsOwnDestinationsAlone) {
  allow("host.lane.internal:{HTTP}");
  secret().network = {"host.lane.internal:{HTTPS}"};
  install_tool(R"(curl -sS -H "x-api-key: $TOKEN" https://host.lane.internal:{HTTPS}/hello
                  curl -s http://host.lane.internal:{HTTP}/for-the-lane | cut -d. -f1-3
                  curl -s http://127.0.0.1:{HTTP}/direct || echo "no route")");
  open();
  EXPECT_EQ(
      run_once().out,
      servers.expand("hello\nlanekeep: host.lane.internal:{HTTP} is denied: the exception host\nno route\n"));
  EXPECT_THAT(servers.seen(),
              AllOf(HasSubstr(kKey), Not(HasSubstr("/for-the-lane")), Not(HasSubstr("/direct"))));
  EXPECT_THAT(ask("CONNECT host.lane.internal:{HTTPS} HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(all_events(), HasSubstr("'allowed':true,'purpose':'a command with TOKEN','secret':'TOKEN'"));
}

TEST_F(OnDemand, AKeyFileExistsOnlyInsideTheGuard) {
  space.write(space.home() + "/key", concat("first line\n", kKey, '\n'));
  secret().from = "file:~/key";
  secret().as_file = true;
  install_tool(R"(wc -l <"$TOKEN"; stat -c '%a %h' "$TOKEN"; cat "$TOKEN"; tail -n 1 "$TOKEN")");
  open();
  const auto result = run_once();
  EXPECT_THAT(result.out, AllOf(StartsWith("2\n400 0\n"), Not(HasSubstr(kKeyCore)))) << result.err;
}

TEST_F(OnDemand, TheCommandEndsAtItsTimeLimit) {
  setting.patience.command = std::chrono::milliseconds(500);
  install_tool("sleep 600");
  open();
  EXPECT_THAT(run_once(), Exits(124));
}

TEST_F(OnDemand, TheCommandEndsWithItsCallerOrItsLane) {
  const auto marker = concat("600.", ::getpid());
  install_tool("echo started; exec sleep " + marker);
  open();
  const auto start =
      concat("lane-exec tool list >out 2>&1 & until pgrep -f '^sleep ", marker, "'; do sleep 0.05; done;");
  const auto await_end = concat("while pgrep -f '^sleep ", marker, "' || ls ", setting.scratch,
                                " | grep .; do sleep 0.05; done");
  EXPECT_THAT(sh_answering(start + "kill $!;" + await_end, {Decision::kForLane}), Exits(0));
  space.ok(start);
  all_events();
  space.ok(await_end);
}

TEST_F(OnDemand, IsServedAsAnMcpTool) {
  open();
  space.write("requests",
              R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"lane_exec","arguments":{"command":["tool","list"]}}}
{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"lane_exec","arguments":{"command":["id"]}}}
{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"lane_exec","arguments":{"command":"tool list"}}}
{"jsonrpc":"2.0","id":6,"method":"resources/list"}
{broken
)");
  EXPECT_THAT(sh_answering("lane-exec --mcp <requests >answers", {Decision::kOnce}), Exits(0));
  const auto answer = [&](const std::string& id, const std::string& path) {
    return space.ok(concat("jq -j 'select(.id == ", id, ") | ", path, "' answers"));
  };
  EXPECT_EQ(answer("1", ".result.protocolVersion"), "2025-03-26");
  EXPECT_THAT(answer("2", ".result.tools[0].description"), HasSubstr("tool view *\n"));
  EXPECT_THAT(answer("3", ".result | .isError, .content[0].text"),
              AllOf(StartsWith("falseran list\n"), HasSubstr("status 0")));
  EXPECT_THAT(answer("4", ".result | .isError, .content[0].text"),
              AllOf(StartsWith("true"), HasSubstr("no binding")));
  EXPECT_THAT(answer("5", ".result.content[0].text"), HasSubstr("must be an array"));
  EXPECT_EQ(answer("6", ".error.code"), "-32601");
  EXPECT_EQ(answer("null", ".error.code"), "-32700");
}

TEST_F(OnDemand, AnMcpCallCanBeCancelledWhileItWaits) {
  open();
  EXPECT_EQ(
      space
          .sh("lane-exec --mcp",
              R"({"id":"a","method":"tools/call","params":{"name":"lane_exec","arguments":{"command":["tool","list"]}}}
{"id":"b","method":"ping"}
{"method":"notifications/cancelled","params":{"requestId":"a"}})")
          .out,
      "{\"jsonrpc\":\"2.0\",\"id\":\"b\",\"result\":{}}\n");
  await_event("approval_expired");
}

TEST_F(OnDemand, OutsideALaneItSaysSo) {
  const auto result = space.sh("lane-exec tool list");
  EXPECT_THAT(result, Exits(125));
  EXPECT_THAT(result.err, HasSubstr("this works inside `lane run`"));
}

}  // namespace
}  // namespace lanekeep::test
