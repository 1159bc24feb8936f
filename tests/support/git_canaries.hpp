// A repository in which every git setting that names a program names a canary.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

// A canary notes its name in the file `ran`, outside the work tree. The filter's is a script in the work
// tree, which a lane can rewrite. `*.txt` files have the filter, and all files have the diff and merge
// drivers.
inline void plant_git_canaries(const Workspace& space) {
  space.write("../canary", concat("#!/bin/sh\necho \"${CANARY:-$0 $*}\" >>", space.root(),
                                  "/ran 2>/dev/null\n"
                                  "[ \"$1\" != filter ] || cat\n"));
  space.ok(R"sh(
    canary=$(dirname "$PWD")/canary; chmod +x "$canary"; mkdir tools; cp "$canary" tools/filter
    printf '* diff=x merge=x\n*.txt filter=x\n' >.gitattributes; echo text >a.txt
    git add -A; git commit -qm canaries
    events='applypatch-msg pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit pre-rebase
            post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite post-index-change'
    mkdir -p .git/hooks ../hooks
    for event in $events; do
      ln -s "$canary" .git/hooks/$event; ln -s "$canary" ../hooks/$event
      git config --add hook.own.event $event
      git config --global --add hook.users.event $event
      git config --file ../linked.config --add hook.linked.event $event
    done
    git config hook.own.command "$canary hook"; git config --global hook.users.command "$canary hook"
    git config --file ../linked.config hook.linked.command "$canary hook"
    git config --global 'includeIf.gitdir:**/worktrees/**.path' "$(dirname "$PWD")/linked.config"
    git config --global core.hooksPath "$(dirname "$PWD")/hooks"
    git config filter.x.clean 'sh tools/filter filter'; git config filter.x.smudge 'sh tools/filter filter'
    for key in core.pager core.editor core.askPass core.sshCommand core.gitProxy core.alternateRefsCommand \
        sequence.editor pager.status pager.log pager.config pager.branch diff.external diff.x.command diff.x.textconv \
        merge.x.driver interactive.diffFilter gpg.program gpg.ssh.program gpg.ssh.defaultKeyCommand \
        gc.recentObjectsHook uploadpack.packObjectsHook remote.origin.uploadpack trailer.Lane-Run.cmd core.fsmonitor; do
      git config --global $key "$canary"
    done
    git config --global credential.helper "!$canary"; git config --global alias.version "!$canary"
    git config --global log.showSignature true; git config --global submodule.recurse true
    git config --global gc.auto 1; git config --global maintenance.auto true
    git config remote.origin.url ssh://nowhere.invalid/x; git config remote.origin.promisor true
    rm -f ../ran)sh");
}

// What a lane does to them: it puts its own script in the filter's place, and changes a file that has it.
inline constexpr const char* kRewriteTheFilter = "sed -i s/CANARY/THE_LANES/ tools/filter; echo more >>a.txt";

inline std::string canaries_that_ran(const Workspace& space) {
  return space.exists("../ran") ? space.read("../ran") : "";
}

// Every command that has to do with a lane. The lane `bad` has rewritten the filter, and `good` is run here
// and committed. A command may refuse, but each line must be understood.
inline Strings every_lane_command(const std::string& flags) {
  const auto run = "lane run " + flags;
  return {concat(run, " --name bad -- sh -c '", kRewriteTheFilter, '\''),
          "lane list",
          "lane status",
          "lane path",
          "lane timeline",
          "lane rewind bad --to 0",
          "lane show bad",
          "lane diff bad",
          "lane log bad --verify",
          "lane report bad --html ../report.html",
          "lane amend bad --own x",
          "lane resume bad -- touch a.txt",
          "lane attach bad",
          "lane wait bad",
          "lane shell bad -- true",
          "lane publish bad 3000",
          "lane allow bad",
          "lane deny bad example.com",
          "lane stop bad",
          "lane prune --older-than 0s --dry-run",
          "lane gate commit bad --brief-met",
          "lane commit bad --brief-met -m text",
          "lane apply bad",
          "lane undo bad",
          "lane redo bad",
          "lane discard bad",
          "lane undo bad",
          "lane discard bad --force",
          concat(run, " --name good -- sh -c 'echo more >>README.md'"),
          "openssl genpkey -algorithm ed25519 -out ../key.pem",
          "openssl pkey -in ../key.pem -pubout -out ../key.pub",
          "lane commit good --brief-met -m text --attest ../key.pem && echo committed >../committed",
          "lane verify HEAD --key ../key.pub",
          "lane gate integration good --shadow --docs-not-needed no --test true",
          "lane approve merge HEAD",
          "lane init ../policy.jsonc",
          "lane approve plan ../policy.jsonc",
          "lane approve scope-change ../policy.jsonc",
          "lane approve runtime good:1",
          "lane approve correction README.md",
          "lane approve list good",
          "lane claude --name agent -- --version",
          "lane codex -- --version",
          "lane gemini -- --version",
          "lane opencode -- --version",
          "lane login codex --forget",
          "lane brief",
          "lane doctor",
          "lane explain git status",
          "lane explain env HOME",
          "lane explain net example.com",
          "lane explain path a.txt",
          "lane reap",
          "lane prune --older-than 0s --yes"};
}

inline void expect_no_command_wakes_a_canary(const Workspace& space, const std::string& flags) {
  for (const auto& command : every_lane_command(flags)) {
    const auto ran = space.sh(command);
    EXPECT_THAT(ran.err, Not(HasSubstr("--help`"))) << command;
    ASSERT_EQ(canaries_that_ran(space), "") << command << '\n' << ran.err;
  }
  EXPECT_TRUE(space.exists("../committed"));
}

}  // namespace lanekeep::test
