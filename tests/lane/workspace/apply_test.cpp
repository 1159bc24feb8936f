// All of a result goes into the work tree, or none of it.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <random>
#include <thread>

#include "lane/workspace/transfer/replace.hpp"
#include "tests/lane/workspace/trip.hpp"

namespace lanekeep::test {
namespace {

class Apply : public ::testing::Test, protected Trip {
 protected:
  Apply() { space.init_repo(); }

  void run_lane(const std::string& script) {
    send();
    in_guest(script);
    fetch();
  }
};

TEST_F(Apply, MakesEveryKindOfChangeAndLeavesGitAlone) {
  space.ok(R"(mkdir -p to-file/deep to-link emptied/deep; seq 99 >old-name; ln -s src link-to-folder
              for f in to-file/deep/a to-link/a emptied/deep/a to-folder to-run retyped; do echo $f >$f; done)");
  run_lane(R"(echo more >>README.md; mv old-name src/new-name; chmod +x to-run; ln -sf README.md retyped
              rm -r to-file to-link to-folder emptied link-to-folder; echo f >to-file; ln -s src to-link
              mkdir -p to-folder/deep link-to-folder; echo a >to-folder/deep/a; echo b >link-to-folder/main.c)");
  const auto index = space.read(".git/index");
  must(apply());
  EXPECT_EQ(contents_of(worktree), contents_of(at("guest")));
  EXPECT_EQ(space.read(".git/index"), index);
  EXPECT_EQ(error_of(apply()), "(no error)");
  EXPECT_EQ(contents_of(worktree), contents_of(at("guest")));
}

TEST_F(Apply, KeepsWhoMayReadAFileAndWritesThroughNoHardLink) {
  space.ok("chmod 600 README.md; chmod 640 src/main.c; ln README.md ../twin");
  run_lane("echo more >>README.md; chmod 777 README.md src/main.c; chmod a-x README.md");
  must(apply());
  EXPECT_EQ(space.ok("stat -c %a README.md src/main.c; cat ../twin"), "600\n750\nsample\n");
}

TEST_F(Apply, LeavesNewerWorkElsewhereAndTakesTheSameEditAsNoConflict) {
  run_lane("echo more >>README.md; echo new >new");
  space.ok("echo more >>README.md; echo mine >>src/main.c; git commit -qam mine");
  must(apply());
  EXPECT_EQ(space.ok("git status -s; tail -n 1 src/main.c"), "?? new\nmine\n");
}

struct Conflict {
  const char* name;
  const char* lane;
  const char* host;
  const char* named;
};

class Conflicts : public Apply, public ::testing::WithParamInterface<Conflict> {};
INSTANTIATE_TEST_SUITE_P(
    , Conflicts,
    ::testing::Values(
        Conflict{"BothEdited", "echo a >README.md; echo a >src/main.c",
                 "echo b >README.md; echo b >src/main.c", "README.md, src/main.c"},
        Conflict{"EditedAndCommitted", "echo a >README.md", "echo b >README.md; git commit -qam b",
                 "README.md"},
        Conflict{"EditedAndDeleted", "echo a >README.md", "rm README.md", "README.md"},
        Conflict{"DeletedAndEdited", "rm README.md", "echo b >README.md", "README.md"},
        Conflict{"EditedAndRenamed", "echo a >README.md", "mv README.md moved", "README.md"},
        Conflict{"BinariesBothEdited", "printf 'a\\0' >>README.md", "sed -i '1i b' README.md", "README.md"},
        Conflict{"BothAdded", "echo a >new", "echo b >new", "new"},
        Conflict{"AddedOverANewFolder", "echo a >new", "mkdir new; echo b >new/mine", "new/mine"},
        Conflict{"AddedUnderANewFile", "mkdir new; echo a >new/a", "echo b >new", "new"},
        Conflict{"FolderWithAnIgnoredFileReplaced", "rm -r src; echo a >src",
                 "echo '*.o' >.git/info/exclude; echo b >src/a.o", "src/a.o"},
        Conflict{"AddedUnderANewSymlink", "echo a >src/new", "mv src ../outside; ln -s ../outside src",
                 "src"},
        Conflict{"EditedUnderANewSymlink", "echo a >src/main.c", "mv src ../outside; ln -s ../outside src",
                 "src"}),
    [](const auto& conflict) { return conflict.param.name; });

TEST_P(Conflicts, AreNamedAndNothingIsWritten) {
  run_lane(concat("echo unrelated >also; ", GetParam().lane));
  space.ok(concat(GetParam().host, "; mkdir -p ../outside"));
  const auto before = contents_of(worktree);
  const auto outside = contents_of(at("outside"));
  EXPECT_THAT(error_of(apply()), HasSubstr(concat(' ', GetParam().named)));
  EXPECT_EQ(contents_of(worktree), before);
  EXPECT_EQ(contents_of(at("outside")), outside);
}

// Random edits over so few names that files, folders and symlinks keep taking each other's place.
std::string random_edits(std::mt19937& random) {
  const auto pick = [&](const Strings& choices) { return choices[random() % choices.size()]; };
  const auto path = [&] { return pick({"", "", "a/", "b/", "a/b/"}) + pick({"a", "b", "'c d'", "x.o"}); };
  std::string script = R"sh(way() { case $1 in */*) way "${1%/*}"; d=${1%/*}
                              if [ -L "$d" ] || [ ! -d "$d" ]; then rm -f "$d"; mkdir "$d"; fi;; esac; }
                            room() { way "$1"; rm -rf "$1"; }
                            plain() { way "$1"; [ -f "$1" ] && [ ! -L "$1" ]; })sh";
  for (auto steps = random() % 10 + 1; steps > 0; --steps) {
    const auto p = path();
    const auto write = concat("room ", p, "; echo ", random() % 4, " >", p);
    script += '\n' + pick({write, write, concat("room ", p), concat("room ", p, "; ln -s ", path(), ' ', p),
                           concat("if plain ", p, "; then chmod ", pick({"+x ", "-x "}), p, "; fi"),
                           concat("if plain ", p, "; then mv ", p, " moved; fi")});
  }
  return script;
}

TEST_F(Apply, AnyEditsComeBackExactly) {
  std::mt19937 random(20260101);
  const auto files_of = [](const std::string& folder) {
    auto lines = contents_of(folder);
    std::erase_if(lines, [](const std::string& line) { return line.ends_with('/'); });
    return lines;
  };
  for (int round = 0; round < 30; ++round) {
    const auto on_host = random_edits(random) + (random() % 3 == 0 ? "\ngit add -A" : "");
    const auto in_lane = random_edits(random);
    SCOPED_TRACE(concat("round ", round, "\nhost: ", on_host, "\nlane: ", in_lane));
    space.ok(on_host);
    send();
    ASSERT_EQ(files_of(at("guest")), files_of(worktree));
    in_guest(in_lane);
    fetch();
    ASSERT_EQ(error_of(apply()), "(no error)");
    ASSERT_EQ(files_of(worktree), files_of(at("guest")));
  }
}

// `replace_paths` alone, on a folder that is no repository.
class Replace : public ::testing::Test {
 protected:
  void make_old() const {
    for (const auto& name : must(list_folder(tree))) must(remove_tree(concat(tree, '/', name)));
    for (const auto* name : {"to-file", "gone"}) must(make_folders(concat(tree, '/', name)));
    for (const auto* name : {"edited", "to-file/a", "to-folder", "gone/a"})
      must(write_file(concat(tree, '/', name), "old"));
  }

  [[nodiscard]] Result<> replace() const {
    return transfer::replace_paths(
        {.worktree = tree,
         .paths = {{"edited", 0100755},
                   {"gone/a", 0},
                   {"link", 0120000},
                   {"to-file", 0100644},
                   {"to-file/a", 0},
                   {"to-folder", 0},
                   {"to-folder/a", 0100644}},
         .write_content = [](const std::string&, int fd) { return write_all(fd, "new"); }},
        journal);
  }

  // Runs `body` in a new process, up to the system call before which `stop` says so, and kills it there.
  // False if it ended first.
  static bool killed(const std::function<void()>& body, const std::function<bool()>& stop) {
    auto child = in_child([&] {
      if (::ptrace(PTRACE_TRACEME, 0, 0, 0) != 0) return 1;
      ::raise(SIGSTOP);
      body();
      return 0;
    });
    int status = 0;
    for (bool entering = false; ::waitpid(child.pid(), &status, 0) > 0 && WIFSTOPPED(status);
         entering = !entering) {
      if (entering && stop()) return true;
      ::ptrace(PTRACE_SYSCALL, child.pid(), 0, 0);
    }
    child.release();
    EXPECT_EQ(status, 0);
    return false;
  }

  // A kill matters only for what it leaves on the disk, so a step is a call that changed that.
  [[nodiscard]] bool killed_after(int steps, const std::function<void()>& body) const {
    auto last = contents_of(space.root());
    return killed(body, [&] {
      auto now = contents_of(space.root());
      if (now != last) --steps;
      last = std::move(now);
      return steps == 0;
    });
  }

  void kill_halfway() const {
    make_old();
    ASSERT_TRUE(killed([&] { must(replace()); }, [&] { return path_exists(tree + "/link"); }));
  }

  Workspace space;
  std::string tree = space.repo();
  std::string journal = space.root() + "/journal";
  const Strings old_tree{"edited = old", "gone/",           "gone/a = old",
                         "to-file/",     "to-file/a = old", "to-folder = old"};
  const Strings new_tree{"edited* = new", "link -> new", "to-file = new", "to-folder/", "to-folder/a = new"};
};

TEST_F(Replace, AKillAtAnyStepLeavesAllOrNothing) {
  int ended_old = 0, ended_new = 0;
  for (int steps = 1; make_old(), killed_after(steps, [&] { must(replace()); }); ++steps) {
    must(transfer::recover(journal));
    const auto now = contents_of(tree);
    ASSERT_THAT(now, ::testing::AnyOf(old_tree, new_tree)) << "after " << steps;
    ++(now == old_tree ? ended_old : ended_new);
    ASSERT_FALSE(must(transfer::recover(journal)));
  }
  EXPECT_EQ(contents_of(tree), new_tree);
  EXPECT_GT(ended_old, 20);
  EXPECT_GT(ended_new, 5);
}

TEST_F(Replace, AKillAtAnyCallLeavesFoldersAndPermissionsAllOldOrAllNew) {
  const auto make = [&] {
    space.ok(R"(chmod -R u+w .; rm -rf ./*; mkdir -p shut made/empty; echo old >shut/a; echo old >kept
                chmod 555 shut; chmod 644 shut/a kept; chmod 755 made made/empty)");
  };
  const auto listing = [&] { return space.ok("find . -mindepth 1 -printf '%P %m\\n' | sort | xargs"); };
  const auto mine = [](std::uint32_t permissions) {
    return evidence::Access{permissions, ::geteuid(), ::getegid()};
  };
  const transfer::Replacements exact{
      .worktree = tree,
      .paths = {{"shut/a", 0100644, mine(0600)}, {"back", S_IFDIR, mine(0500)}},
      .write_content = [](const std::string&, int fd) { return write_all(fd, "new"); },
      .exact = transfer::Exactness{{"made", "made/empty"}, {{"kept", mine(0640)}}}};
  const std::string all_old = "kept 644 made 755 made/empty 755 shut 555 shut/a 644\n";
  const std::string all_new = "back 500 kept 640 shut 555 shut/a 600\n";
  // Each step is a call that changed the names or the permissions.
  const auto state = [&] {
    auto lines = contents_of(space.root());
    for (const auto* name : {"/shut", "/kept", "/back"}) {
      struct stat status {};
      ::lstat((tree + name).c_str(), &status);
      lines.push_back(concat(status.st_mode));
    }
    return lines;
  };
  std::set<std::string> endings;
  for (int steps = 1;; ++steps) {
    make();
    auto last = state();
    int left = steps;
    const auto after_steps = [&] {
      if (auto now = state(); std::exchange(last, now) != now) --left;
      return left == 0;
    };
    if (!killed([&] { must(transfer::replace_paths(exact, journal)); }, after_steps)) break;
    must(transfer::recover(journal));
    endings.insert(listing());
  }
  EXPECT_EQ(listing(), all_new);
  EXPECT_THAT(endings, ::testing::UnorderedElementsAre(all_old, all_new));
}

TEST_F(Replace, AJournalOfTheFirstVersionIsFinished) {
  make_old();
  space.ok(R"(mkdir -p ../journal .stage; mv gone/a .stage/old-0; touch ../journal/done
              printf 'lanekeep journal 1\0%s\0.stage\0-gone/a\0' "$PWD" >../journal/plan)");
  EXPECT_TRUE(must(transfer::recover(journal)));
  EXPECT_THAT(must(list_folder(tree)), ElementsAre("edited", "to-file", "to-folder"));
}

TEST_F(Replace, RecoveryMayBeKilledAtAnyStepToo) {
  int steps = 1;
  for (; kill_halfway(), killed_after(steps, [&] { must(transfer::recover(journal)); }); ++steps) {
    must(transfer::recover(journal));
    ASSERT_EQ(contents_of(tree), old_tree) << "after " << steps;
  }
  EXPECT_GT(steps, 10);
}

TEST_F(Replace, RecoveryDestroysNoWorkDoneSinceTheKill) {
  kill_halfway();
  must(write_file(tree + "/edited", "the operator's"));
  EXPECT_THAT(error_of(transfer::recover(journal)), HasSubstr("newer work at edited"));
  EXPECT_EQ(space.ok("cat edited; mv edited ../aside"), "the operator's");
  EXPECT_TRUE(must(transfer::recover(journal)));
  EXPECT_EQ(contents_of(tree), old_tree);
}

TEST_F(Replace, TheRescuerSettlesAKillByItself) {
  make_old();
  const auto body = [&] {
    const auto rescuer = must(transfer::Rescuer::start(journal));
    must(replace());
  };
  ASSERT_TRUE(killed(body, [&] { return path_exists(tree + "/link"); }));
  const auto deadline = std::chrono::steady_clock::now() + space.timeout;
  while (path_exists(journal + "/plan") && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  EXPECT_EQ(contents_of(tree), old_tree);
}

TEST_F(Replace, AJournalOfANewerVersionIsRefusedAndKept) {
  kill_halfway();
  space.ok("sed -i 's/journal 3/journal 4/' ../journal/plan");
  EXPECT_THAT(error_of(replace()), HasSubstr("newer lanekeep"));
  EXPECT_TRUE(path_exists(journal + "/plan"));
}

TEST_F(Replace, ADiskThatFillsAtAnyStepLeavesNothingChanged) {
  constexpr int kNoNamespace = 77;
  auto child = in_child([&] {
    const auto uid = concat("0 ", ::geteuid(), " 1"), gid = concat("0 ", ::getegid(), " 1");
    if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 || !write_file("/proc/self/setgroups", "deny") ||
        !write_file("/proc/self/uid_map", uid) || !write_file("/proc/self/gid_map", gid)) {
      return kNoNamespace;
    }
    // The work tree and the journal share a disk that is one block, or one inode, larger each time.
    for (const auto& [limit, unit, start] : {std::tuple{"size=", ::getpagesize(), 4}, {"nr_inodes=", 1, 8}}) {
      int failures = 0;
      for (bool done = false; !done; ::umount(space.root().c_str())) {
        const auto options = concat(limit, (start + failures) * unit);
        if (::mount("disk", space.root().c_str(), "tmpfs", 0, options.c_str()) != 0) return kNoNamespace;
        must(make_folders(tree));
        make_old();
        const auto outcome = replace();
        done = outcome.has_value();
        if (contents_of(tree) != (done ? new_tree : old_tree) || (!done && outcome.error().code != ENOSPC)) {
          throw std::runtime_error(
              concat(options, ": ", error_of(outcome), '\n', join(contents_of(tree), "\n")));
        }
        if (!done) ++failures;
      }
      if (failures < 5) throw std::runtime_error("the disk was seldom full");
    }
    return 0;
  });
  const int status = must(child.wait());
  if (status == kNoNamespace && !in_ci()) GTEST_SKIP() << "no user namespace in which to mount a small disk";
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace lanekeep::test
