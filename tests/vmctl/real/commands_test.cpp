// `lane vm ...` and the guest itself, in one VM that these tests share.
#include <csignal>

#include "common/sys/quote.hpp"
#include "tests/support/canary.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class SharedVm : public NeedsVm {
 protected:
  void SetUp() override {
    NeedsVm::SetUp();
    if (IsSkipped() || HasFatalFailure() || shared) return;
    auto made = std::make_unique<VmSpace>();
    made->ok("mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -C host-only-comment -f ~/.ssh/id_ed25519");
    // The owner ends the VM even if these tests are killed.
    made->environment["VM"] = trim(made->ok(
        concat("HOST_ONLY=host-only-value https_proxy=http://host-only.invalid lane vm create --owner ",
               ::getpid())));
    shared = std::move(made);
  }
  static void TearDownTestSuite() { shared.reset(); }

  static Captured sh(const std::string& script, std::string_view input = {}) {
    return shared->sh(script, input);
  }
  static Captured as_agent(const std::string& script) {
    return sh("lane vm exec $VM -- sh -ec " + shell_quote(script));
  }
  static Captured as_root(const std::string& script) {
    return sh("lane vm exec --root $VM -- sh -ec " + shell_quote(script));
  }

  static inline std::unique_ptr<VmSpace> shared;
};

TEST_F(SharedVm, IsListedAndHasTheSizeThatWasAskedFor) {
  EXPECT_EQ(shared->listed(".[] | \"\\(.name) \\(.state) \\(.image.name)\""),
            shared->environment["VM"] + " running test");
  EXPECT_EQ(as_agent("nproc; df -BG --output=size / | tail -n 1 | xargs").out, "1\n2G\n");
}

TEST_F(SharedVm, LimaAndQemuNeverRunAsRoot) {
  const auto users =
      shared->ok("ps -eo uid=,args= | awk -v vm=/$VM/ '$2 != \"awk\" && index($0, vm) {print $1}'");
  EXPECT_GE(split(users, '\n').size(), 3U);
  EXPECT_THAT(split(users, '\n'), Not(Contains("0")));
}

TEST_F(SharedVm, ExecCarriesBytesAndKeepsTheStreamsApart) {
  std::string bytes;
  for (int i = 0; i < 300'000; ++i) bytes += static_cast<char>(i * 7);
  const auto run = sh("lane vm exec $VM -- sh -c 'cat; echo oops >&2'", bytes);
  EXPECT_TRUE(run.out == bytes);
  EXPECT_EQ(run.err, "oops\n");
  EXPECT_EQ(sh("A=1 lane vm exec $VM --env A --env 'B=x y' --workdir /tmp -- "
               "sh -c 'echo \"$A|$B|$PWD|$1\"' - '$(id) *'")
                .out,
            "1|x y|/tmp|$(id) *\n");
}

TEST_F(SharedVm, ExecGivesTheExactStatus) {
  const std::map<std::string, int> cases{{"-- sh -c 'exit 255'", 255},
                                         {"-- sh -c 'kill -9 $$'", 137},
                                         {"-- no-such-program", 127},
                                         {"--timeout 1s -- sleep 600", 124}};
  for (const auto& [words, status] : cases)
    EXPECT_THAT(sh("lane vm exec $VM " + words), Exits(status)) << words;
  EXPECT_EQ(sh("lane vm exec $VM --json -- sh -c 'echo oops >&2; exit 3'").out,
            R"({"event":"stderr","text":"oops\n"})"
            "\n"
            R"({"event":"exit","status":3,"ending":"exited","reason":""})"
            "\n");
}

TEST_F(SharedVm, ExecGivesATerminalToATerminal) {
  EXPECT_THAT(as_agent("test -t 0"), Exits(1));
  const auto run = sh("script -qec 'stty rows 31 cols 97; lane vm exec $VM -- stty size' /dev/null");
  EXPECT_THAT(run.out, HasSubstr("31 97"));
}

TEST_F(SharedVm, ExecStreamsAndIsCancelledInTheGuestWhenLaneDies) {
  auto exec = shared->start("exec", "lane vm exec $VM -- sh -c 'sleep 4242 & echo begun; wait'");
  shared->await_log("exec", "begun");
  await("the command", [] { return as_agent("pgrep -xf 'sleep 4242'").status == 0; });
  exec.signal(SIGKILL);
  await("its end", [] { return as_agent("pgrep -xf 'sleep 4242'").status == 1; });
}

TEST_F(SharedVm, ALostConnectionIsAnErrorAndNotStatus255) {
  EXPECT_THAT(as_agent("kill -9 $PPID; sleep 600"), IsRefusedWith("was lost"));
  EXPECT_THAT(as_agent("true"), Exits(0));
}

TEST_F(SharedVm, AGuardedCommandWritesOnlyItsTreeAndGetsNoCredential) {
  ASSERT_THAT(as_agent("mkdir -p guarded/below; $LANEKEEP_REAL_GIT init -q guarded; touch beside"), Exits(0));
  const auto run = sh(R"(X_PLAIN=kept X_GH_TOKEN=made-up OTHER=host lane vm exec $VM --worktree guarded \
      --workdir guarded/below --env-prefix X_ -- sh -c 'echo "$PWD $PLAIN|$GH_TOKEN|$OTHER" | tee ../written
      rm /work/beside || git add .')");
  EXPECT_EQ(run.out, "/work/guarded/below kept||\n");
  EXPECT_THAT(run, Exits(86));
  EXPECT_THAT(as_agent("rm beside guarded/written"), Exits(0));
}

TEST_F(SharedVm, ExecRefusesAPolicyThatItCannotHonour) {
  const std::map<std::string, std::string> cases{
      {R"({"own": ["src"]})", "`own`"},
      {R"({"setup": ["make"]})", "`setup`"},
      {R"({"carry": ["build"]})", "`carry`"},
      {R"({"profile": "compat"})", "compat profile"},
      {R"({"files": {"read": ["/srv"]}})", "no path of the host's"},
      {R"({"secrets": [{"name": "K", "from": "env:K", "commands": ["gh *"]}]})", "on-demand secret K"},
      {R"({"network": [{"to": "docs.example.com", "purpose": "read"}]})", "is not approved"}};
  for (const auto& [policy, words] : cases) {
    EXPECT_THAT(sh("cat >~/policy.jsonc; lane vm exec $VM --policy ~/policy.jsonc -- true", policy),
                IsRefusedWith(words));
  }
  EXPECT_THAT(sh("lane vm exec $VM --root --agent claude -- true"), IsRefusedWith("drop --root"));
  EXPECT_THAT(sh("lane vm exec $VM --env-prefix '' -- true"), IsRefusedWith("all of your variables"));
}

TEST_F(SharedVm, CopiesFilesAndFoldersBothWays) {
  shared->ok(
      R"(mkdir -p ~/in/empty ~/in/.git; cd ~/in; echo hook >.git/hook; echo a >'.a b'; ln -s /etc/passwd link
                printf '#!/bin/sh\necho ran\n' >run; chmod 755 run; lane vm copy-in $VM ~/in deep/there)");
  EXPECT_EQ(as_agent("cd deep/there; ./run; cat .git/hook; stat -c %U run").out, "ran\nhook\nagent\n");
  shared->ok("lane vm copy-out $VM /work/deep/there ~/out");
  EXPECT_EQ(sh("cd; diff -r --no-dereference in out; out/run").out, "Only in in: .git\nran\n");
  EXPECT_EQ(shared->ok("lane vm copy-out --json $VM deep/there/run ~/ | jq .bytes; ~/run"), "19\nran\n");

  EXPECT_THAT(sh("lane vm copy-out $VM deep/there ~/out"), IsRefusedWith("not there yet"));
  EXPECT_THAT(sh("lane vm copy-out $VM missing ~/none"), IsRefusedWith("No such file"));
  EXPECT_THAT(sh("lane vm copy-out --max-size 1KiB $VM /usr/bin ~/none"), IsRefusedWith("--max-size"));
  // More complaints than a pipe holds.
  ASSERT_THAT(as_agent("mkdir shut; cd shut; umask 777; seq -f %0250g 300 | xargs touch"), Exits(0));
  EXPECT_THAT(sh("lane vm copy-out $VM shut ~/none"), IsRefusedWith("Permission denied"));
  EXPECT_THAT(sh("lane vm copy-in $VM ~/in /etc/"), IsRefusedWith("Permission denied"));
  EXPECT_THAT(sh("lane vm copy-in --root $VM ~/in /etc/"), Exits(0));
  EXPECT_EQ(shared->ok("ls -A ~ | grep -c 'none\\|lane-copy' || true"), "0\n");
}

TEST_F(SharedVm, TheAgentIsAnOrdinaryUserWithNoSudo) {
  EXPECT_EQ(as_agent("id").out, "uid=1001(agent) gid=1001(agent) groups=1001(agent)\n");
  for (const auto* attempt : {"sudo -n true", "touch /usr/local/bin/x", "ls /mnt/lima-cidata",
                              "head -c 1 /dev/vda", "cat /run/lanekeep/host_key", "ls ~lima"}) {
    EXPECT_THAT(as_agent(attempt), Not(Exits(0))) << attempt;
    EXPECT_THAT(as_root(attempt), Exits(0)) << attempt;
  }
}

// The control is Lifecycle.AVmThatLimaStartedUnsealedIsNeverUsed, in which the same address is reached.
TEST_F(SharedVm, GuestRootReachesNoHostService) {
  const Canary canary;
  const auto attempt =
      as_root("ip route replace default via 192.168.5.2; " + canary.visit_command("192.168.5.2"));
  EXPECT_THAT(attempt.err, HasSubstr("Connection refused"));
  EXPECT_EQ(canary.visits(), 0);
  EXPECT_EQ(shared->ok(canary.visit_command()), "canary\n");
}

TEST_F(SharedVm, NoHostVariableKeyOrProxyIsInTheGuest) {
  const auto search = [](const std::string& words) {
    return as_root("cat /proc/[0-9]*/environ 2>/dev/null >/run/environments || true; grep -rlsF " + words +
                   " /mnt/lima-cidata /etc /run /root /var/lib/lanekeep");
  };
  const auto key = split(shared->read(shared->home() + "/.ssh/id_ed25519.pub"), ' ')[1];
  EXPECT_EQ(search(concat("-e host-only -e ", key, " -e ", shared->home())).out, "");
  EXPECT_THAT(search("-e LIMA_CIDATA_PLAIN=1").out, HasSubstr("lima.env"));
}

TEST_F(SharedVm, GitIsTheShimOnEveryPathEvenAfterAnUpgrade) {
  const auto* tries =
      R"(for git in git /usr/bin/git /bin/git /usr/local/bin/git 'env -i git' 'env PATH=/usr/bin git'; do
                           $git commit 2>/dev/null || printf '%s ' $?; done; bash -lc 'git commit' 2>/dev/null || echo $?)";
  EXPECT_EQ(as_agent(tries).out, "86 86 86 86 86 86 86\n");
  // The newer git holds the same program, and replaces only that.
  ASSERT_THAT(as_root(R"(cd /tmp; mkdir -p new/DEBIAN new/usr/bin; cp /usr/lib/lanekeep/git new/usr/bin/
                         touch -d 2001-01-01 new/usr/bin/git; echo /usr/bin/git >/var/lib/dpkg/info/git.list
                         printf 'Package: git\nVersion: 9:9\nArchitecture: all\nMaintainer: none\nDescription: x\n' >new/DEBIAN/control
                         dpkg-deb -Znone -b new new.deb; dpkg --force-unsafe-io -i new.deb)"),
              Exits(0));
  EXPECT_THAT(as_agent("date -r /usr/lib/lanekeep/git +%Y").out, "2001\n");
  EXPECT_EQ(as_agent(tries).out, "86 86 86 86 86 86 86\n");
}

TEST_F(SharedVm, TheConsoleLogIsCapped) {
  const auto log = concat(shared->vm_folders(), '/', shared->environment["VM"], "/lima/vm/serial.log");
  ASSERT_THAT(as_root("echo from-the-guest >/dev/console"), Exits(0));
  await("the guest's line", [&] { return contains(shared->read(log), "from-the-guest"); });
  // An emulated serial port would take minutes over this much.
  shared->ok("head -c 5M /dev/zero >>" + log);
  await("a short log", [&] { return shared->read(log).size() < 1000; });
  ASSERT_THAT(as_root("echo again >/dev/console"), Exits(0));
  await("the guest's next line", [&] { return shared->read(log).starts_with("again"); });
}

TEST_F(SharedVm, ADamagedEntryIsReportedAndItsVmIsLeftAlone) {
  shared->ok("cd $LANEKEEP_HOME/vms; cp $VM.json ~/entry; echo '{\"version\": 1,' >$VM.json");
  for (const auto* command : {"lane reap", "lane vm list", "lane vm close $VM"}) {
    EXPECT_THAT(sh(command), IsRefusedWith(".json is damaged")) << command;
  }
  EXPECT_EQ(shared->ok("cd $LANEKEEP_HOME/vms; cat $VM.json; cp ~/entry $VM.json"), "{\"version\": 1,\n");
  EXPECT_THAT(as_agent("true"), Exits(0));
}

TEST_F(SharedVm, ReapSparesALiveVmAndThoseOfAnotherStateFolder) {
  EXPECT_EQ(shared->ok("lane reap --json | jq -c .removed"), "[]\n");
  EXPECT_EQ(shared->ok("LANEKEEP_HOME=~/other lane reap --json | jq -c .removed"), "[]\n");
  EXPECT_THAT(sh("LANEKEEP_HOME=~/other lane vm close $VM"), Exits(0));
  EXPECT_THAT(as_agent("true"), Exits(0));
}

TEST_F(SharedVm, CloseEndsEvenAnInstanceThatLimaCanNoLongerRead) {
  shared->ok("cd ../vms/$VM/lima/vm; echo '{{' >lima.yaml; rm *.pid");
  const auto pager = shared->start("pager", "tail -f $LANEKEEP_VM_FOLDER/$VM/lima/vm/serial.log");
  shared->await_log("pager", "\n");
  EXPECT_EQ(shared->ok("lane vm close $VM --json | jq .closed"), "true\n");
  EXPECT_THAT(shared->remains(), ElementsAre(StartsWith("tail -f")));
  shared.reset();
}

}  // namespace
}  // namespace lanekeep::test
