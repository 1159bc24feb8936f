// What a lane finds in its copy, and that nothing of it reaches the checkout or the next lane.
#include "tests/e2e/copy/copy_space.hpp"

namespace lanekeep::test {
namespace {

using Copy = CopyForEachUser;
FOR_EACH_USER(Copy);

TEST_P(Copy, IsTheWorkTreeAsItIsAtItsOwnPath) {
  space.add_dependencies();
  space.ok(R"(echo dirty >>README.md; echo new >untracked; echo staged >staged; git add staged; rm numbers
              mkdir build empty; echo built >build/a.o; echo '*.log' >>.git/info/exclude; echo log >a.log
              ln -s src/main.c link; chmod 640 untracked; chmod +x staged; touch -d 2001-02-03 src/main.c build/a.o src)");
  const std::string look =
      "pwd; git status -sb; git log --format=%s; git diff; cat build/a.o a.log node_modules/dep/index.js;"
      "find . -name .git -prune -o -name node_modules -prune -o ! -name . -printf '%p %m %y %l %T@\\n' | "
      "sort";
  EXPECT_EQ(space.ok("cd src; " + CopySpace::run("pwd; cd ..; " + look, "--allow-empty")),
            space.ok("cd src; pwd; cd ..; " + look));
}

TEST_P(Copy, NothingThatItWritesReachesTheCheckout) {
  space.add_dependencies();
  space.ok("mkdir build; echo built >build/a.o; echo '*.log' >>.git/info/exclude; echo log >a.log");
  const auto before = space.checkout();
  const std::string work =
      "echo x >>numbers; rm README.md; mv src lib; echo bad | tee node_modules/dep/index.js node_modules/new "
      "a.log;"
      "rm node_modules/dep/1; rm -r build; mkdir build; echo bad >build/b.o";
  space.ok(CopySpace::run(work));
  EXPECT_EQ(space.checkout(), before);
  EXPECT_EQ(space.ok(CopySpace::resume(
                "cat node_modules/dep/index.js a.log; ls build; test ! -e node_modules/dep/1")),
            "bad\nbad\nb.o\n");

  space.ok("lane apply a");
  EXPECT_EQ(
      space.ok("git status -s; cat node_modules/dep/index.js a.log; ls build node_modules"),
      " D README.md\n M numbers\n D src/main.c\n?? lib/\noriginal\nlog\nbuild:\na.o\n\nnode_modules:\ndep\n");

  space.ok("git checkout -q .; rm -r lib; lane run -- sh -ec " + shell_quote(work));
  EXPECT_EQ(space.read("node_modules/dep/index.js"), "bad\n");
}

TEST_P(Copy, AnIncrementalBuildStaysIncremental) {
  space.write("Makefile",
              "build/a: numbers\n\tcp $< $@\nbuild/b: README.md\n\tcp $< $@\nall: build/a build/b\n");
  space.ok("mkdir build; (cd build; touch $(seq 600)); make all");
  EXPECT_EQ(space.ok(CopySpace::run("make -q all; sleep 0.02; echo x >>numbers; make all")),
            "cp numbers build/a\n");
}

TEST_P(Copy, HasSubmodulesAndLargeFiles) {
  space.ok(R"(git init -q ../lib; cd ../lib; echo code >lib.c; git add -A; git commit -qm Lib; cd ../repo
              git -c protocol.file.allow=always submodule -q add ../lib vendor/lib; git lfs install --skip-repo
              git lfs track '*.bin'; echo large >a.bin; git add -A; git commit -qm More; echo dirty >>vendor/lib/lib.c)");
  EXPECT_EQ(space.ok(CopySpace::run(
                "cat a.bin; git status -s; git -C vendor/lib log --format=%s; echo more >>a.bin")),
            "large\n" + space.ok("git status -s") + "Lib\n");
  EXPECT_EQ(space.ok("rm -r .git/lfs/objects; lane apply a; cat a.bin; lane undo a; cat a.bin"),
            "large\nmore\nlarge\n");
}

TEST_P(Copy, ALinkedWorkTreeCanHaveOne) {
  space.ok("git worktree add -q ../other; cd ../other; echo dirty >>numbers");
  EXPECT_EQ(space.ok("cd ../other; " + CopySpace::run("git status -sb; git branch --show-current >new")),
            "## other\n M numbers\n");
  EXPECT_EQ(space.ok("lane apply a; cat ../other/new; git status -s"), "other\n");
}

TEST_P(Copy, GitIsReadOnlyAndTheObjectsCannotBeChanged) {
  const auto before = space.checkout();
  const auto ran =
      space.sh(CopySpace::run("echo x >>numbers; ! touch .git/new; for f in $(find /lane/git -type f); do ! "
                              "chmod u+w $f; done; git commit -am x"));
  EXPECT_THAT(ran, Exits(3));
  EXPECT_THAT(ran.err, HasSubstr("Read-only file system"));
  EXPECT_EQ(space.checkout(), before);
  EXPECT_EQ(space.ok("find .git/objects -type f -perm -u+w"), "");
}

TEST_P(Copy, NothingThatTheOperatorDoesMeanwhileBreaksIt) {
  space.ok(
      "git switch -qc topic; echo topic >>numbers; git commit -qam Topic; echo t >only-here; git add .; git "
      "commit -qm Here");
  const auto refs = space.ok("git for-each-ref --format='%(refname)' refs/heads/main");
  EXPECT_EQ(
      space.ok(CopySpace::run_beside(
          "echo lane >>only-here",
          "echo mine >>README.md; git commit -qam Mine; git rebase -q --onto main HEAD~; git switch -q main;"
          "git branch -qD topic; git reflog expire --expire=now --all; git gc -q --prune=now; echo new >mine",
          "git fsck 2>&1; git log --format=%s; git status -s; tail -n 1 numbers; ls")),
      "Here\nTopic\nNumbers\n" + space.ok("git log --format=%s main~") +
          " M only-here\ntopic\nREADME.md\nnumbers\nonly-here\nsrc\n");
  EXPECT_EQ(space.ok("git for-each-ref --format='%(refname)'"), refs);
  EXPECT_THAT(space.ok("lane diff a"), HasSubstr(" t\n+lane\n"));
  space.write("../p.json", R"({"tests": "git log --format=%s | grep Topic"})");
  EXPECT_EQ(space.ok("lane approve plan ../p.json >&2; lane resume a --policy ../p.json -- true;"
                     "lane commit a -m Work >&2; git fsck --no-dangling; git log -3 --format=%s lane/a"),
            "Work\nHere\nTopic\n");
}

TEST_P(Copy, AnyNumberRunAtOnceAndOnlyNamedPathsAreHeld) {
  auto first = space.start_idle("--copy --name first");
  auto second = space.start_idle("--copy --name second --own src");
  space.ok(CopySpace::run("echo x >>src/main.c", "--name third"));
  space.ok("lane run --own numbers -- sh -c 'echo x >>numbers'");
  EXPECT_THAT(space.sh(CopySpace::run("true", "--own src/main.c")).err, HasSubstr("second also owns src"));
  EXPECT_THAT(space.sh(CopySpace::run("true", "--own '**'")).err, HasSubstr("second also owns src"));
  space.ok("lane apply third; lane stop first; lane stop second");
}

TEST_P(Copy, NothingOfOneLaneReachesTheNext) {
  space.add_dependencies();
  space.ok(
      "mkdir -p build a/b/c closed; echo built >build/a.o; for f in a/1 a/b/2 a/b/c/3 closed/4 same twin; do "
      "echo text >$f; done;"
      "echo '*.log' >>.git/info/exclude; echo log >a.log; sleep 0.05");
  const std::string look =
      R"(find . -name .git -prune -o -printf '%p %m %y %l %n\n' | sort; cat same a.log build/*
      python3 -c 'import os; print([os.listxattr(os.path.join(d, f)) for d, _, fs in sorted(os.walk("a")) for f in fs + ["."]], os.listxattr("."))'
      cat node_modules/dep/index.js; ls -A ~; git stash list; git branch)";
  const auto clean = space.ok(CopySpace::run(look, "--name clean --allow-empty --git private"));
  const auto inode = space.ok("stat -c %i ../state/lanes/clean/copy/files/tree/numbers; lane discard clean");
  space.sh(
      CopySpace::run(R"(cp -p same ~/was; echo TEXT >same; touch -r ~/was same; ln twin a/link; chmod 600 a/1
      python3 -c 'import os; [os.setxattr(p, "user.note", b"x") for p in (".", "a/b", "a/b/2", "a/b/c")]'
      echo bad | tee a.log b.log build/new node_modules/dep/index.js >/dev/null; git init -q a/b/c; git branch bad
      mkdir -p empty/er; mkfifo a/pipe; rm -r src; ln -s /etc src; chmod 0 closed)",
                     "--name a --git private"));
  space.ok("lane resume a -- chmod 700 closed || true; lane discard a --force");
  EXPECT_EQ(space.ok(CopySpace::run(look, "--name next --allow-empty --git private")), clean);
  // It was the spare that was brought up to date.
  EXPECT_EQ(space.ok("stat -c %i ../state/lanes/next/copy/files/tree/numbers"), inode);
}

TEST_P(Copy, ASpareFollowsTheCheckoutAndGoesWithPrune) {
  space.ok("echo secret >.env; mkdir old; echo x >old/x; sleep 0.05");
  space.ok(CopySpace::run("true", "--name a --allow-empty") + "; lane discard a");
  space.ok("rm -r old; echo file >old; sed -i s/1/7/ numbers; chmod +x README.md; mkdir new; echo y >new/y");
  const std::string look =
      "find . -name .git -prune -o -name .env -prune -o -printf '%p %m %y\\n' | sort; cat numbers";
  EXPECT_EQ(space.ok(CopySpace::run("test ! -e .env; " + look, "--name a --allow-empty --hide .env")),
            space.ok(look));
  EXPECT_EQ(
      space.ok("lane discard a; ls ../state/spares | wc -l; lane prune --older-than 0s; ls ../state/spares"),
      "1\n");
}

TEST_P(Copy, LanesShareALargeUntrackedFile) {
  space.ok("head -c 20M /dev/urandom >large; touch -d 2001-02-03 large");
  for (const auto* flags : {"--copy", "--copy", "--copy", "--own one", "--own two"})
    space.ok(concat("lane run --allow-empty ", flags, " -- true"));
  space.ok(CopySpace::run("touch new"));
  EXPECT_LT(parse_number(trim(space.ok("du -sm ../state | cut -f1"))), 25U);
  const std::string look = "stat -c '%Y %a' large; sha1sum large";
  const auto seen = space.ok(look);
  space.ok("rm large");
  EXPECT_EQ(space.ok(CopySpace::resume(look)), seen);
  EXPECT_EQ(space.ok("cd $(lane path a); " + look), seen);
  EXPECT_EQ(space.ok("lane apply a --json | jq -r '.changes[].path'"), "new\n");
}

TEST_P(Copy, ACarriedFolderIsARealOneAndTheSetupRunsOnce) {
  space.add_dependencies();
  EXPECT_THAT(space.sh(CopySpace::run("rm -r node_modules", "--name mounted")).err, HasSubstr("busy"));
  space.write("../p.json",
              R"({"carry": "node_modules", "setup": "echo once >>node_modules/log; echo lock >lock"})");
  space.ok("lane approve plan ../p.json");
  space.ok(
      CopySpace::run("mv node_modules/dep node_modules/moved; touch new", "--name a --policy ../p.json"));
  EXPECT_EQ(space.ok(CopySpace::resume("cat node_modules/log lock; rm -r node_modules")), "once\nlock\n");
  EXPECT_EQ(space.ok("lane apply a; git status -s"), "?? new\n");
}

TEST_P(Copy, EditsMadeInItsFolderAreNeitherLandedUnjudgedNorLost) {
  space.ok(CopySpace::run("touch new", "--name a --own new --own numbers"));
  space.ok("lane gate commit a; echo mine >>$(lane path a)/numbers");
  for (const auto* command : {"lane apply a", "lane commit a -m x"}) {
    const auto ran = space.sh(command);
    EXPECT_THAT(ran.out + ran.err, HasSubstr("the copy has changed since a was judged, at numbers"));
  }
  EXPECT_EQ(space.ok("lane resume a -- true; lane apply a; tail -n 1 numbers"), "mine\n");
  EXPECT_THAT(space.sh("echo later >$(lane path a)/later; lane discard a").err, HasSubstr("has not landed"));
}

TEST_P(Copy, TheWorkOfAKilledLaneIsKeptAndCanBeSeenWhileItRuns) {
  auto lane = must(spawn(
      space.shell("exec " + CopySpace::run("echo x >>numbers; echo ready; sleep 600") + " >../out 2>&1")));
  wait_until([&] { return contains(read_file(space.root() + "/out").value_or(""), "ready\n"); });
  EXPECT_THAT(space.ok("lane diff a"), HasSubstr("+x"));
  lane.signal(SIGKILL);
  must(lane.wait());
  EXPECT_THAT(space.sh("lane discard a").err, HasSubstr("has not landed"));
  EXPECT_EQ(space.ok("lane resume a -- true; lane apply a; git status -s"), " M numbers\n");
}

TEST_P(Copy, AmendUndoAndReportsWork) {
  EXPECT_THAT(space.sh(CopySpace::run("echo x >>numbers; rm README.md; mkdir d; touch d/new src/new",
                                      "--name a --own src")),
              Exits(1));
  space.ok("lane undo a --unowned");
  EXPECT_EQ(space.ok("cd $(lane path a); ls; tail -n 1 numbers"), "README.md\nnumbers\nsrc\n30\n");
  EXPECT_THAT(space.sh("lane redo a; lane resume a -- true"), Exits(1));
  space.ok("lane amend a --own '**'");
  EXPECT_THAT(space.ok("lane report a"), HasSubstr("d/new"));
  EXPECT_THAT(space.sh("lane prune --older-than 0s").err, HasSubstr("keeping what has not landed: a"));
  EXPECT_EQ(
      space.ok("lane apply a; lane commit a -m Work >&2; git status -s; git show --format= --name-only"),
      "README.md\nd/new\nnumbers\nsrc/new\n");
  EXPECT_EQ(space.ok("echo mine >mine; " + CopySpace::resume("cat mine; git log -1 --format=%s; touch more")),
            "mine\nWork\n");
  EXPECT_EQ(space.ok("lane apply a; lane prune --older-than 0s; ls ../state/lanes; git status -s"),
            "?? mine\n?? more\n");
}

TEST(CopyWithoutOverlays, CopiesTheIgnoredFoldersAndSaysWhy) {
  const CopySpace space;
  space.add_dependencies();
  // An overlay cannot take the writes of another.
  const auto ran = space.sh(concat(
      "mkdir ../state ../l ../u ../w; unshare -cm --keep-caps sh -ec ",
      shell_quote(
          "mount -t overlay -o userxattr,lowerdir=../l,upperdir=../u,workdir=../w none ../state; " +
          CopySpace::run("cat node_modules/dep/index.js; echo bad >node_modules/dep/index.js; touch new"))));
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.err, HasSubstr("copying node_modules, which may take a while: cannot mount an overlay"));
  EXPECT_EQ(ran.out + space.read("node_modules/dep/index.js"), "original\noriginal\n");
}

TEST(CopyFlags, ThoseThatDoNotGoTogetherAreRefused) {
  const LaneSpace space;
  for (const auto& [command, said] : std::vector<std::pair<std::string, std::string>>{
           {"run --copy --worktree -- true", "drop --copy or --worktree"},
           {"run --git private -- true", "add --copy or --vm"},
           {"run --copy --git all -- true", "give read-only or private"},
           {"run --copy --git private --read-only -- true", "nothing to commit"},
           {"run --hide '*.{pem,key}' -- true", "uses {a,b}"},
           {"run --show /etc -- true", "use --read"},
           {"run --name a -- touch a 2>/dev/null; lane resume a --refresh -- true", "a runs in place"},
           {"resume a --markers -- true", "add --refresh"}}) {
    const auto ran = space.sh("lane " + command);
    EXPECT_THAT(ran, Exits(125)) << command;
    EXPECT_THAT(ran.err, HasSubstr(said));
  }
}

}  // namespace
}  // namespace lanekeep::test
