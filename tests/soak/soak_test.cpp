// Many lanes at once, with kills and a disk that fills. LANEKEEP_TEST_SEED picks other fates, and
// LANEKEEP_TEST_LANES another number. The seed fixes what is done to each lane, not the scheduler's part in
// it.
#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <random>
#include <thread>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/soak/processes.hpp"
#include "tests/soak/small_disk.hpp"

namespace lanekeep::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kAtOnce = 16;
constexpr std::size_t kInPlace = 10;  // Each in a repository of its own. The others share one.

struct Victim {
  std::string_view name;
  std::string_view mark;  // In its command line.
};
constexpr std::array kVictims{Victim{"lane", "lane run"}, Victim{"supervisor", "lane-guest supervise"},
                              Victim{"command", "sh -c : command"}, Victim{"broker", "lane-broker"},
                              Victim{"any", ""}};

enum class Moment {
  kAnyTime,      // Also while the lane is being set up.
  kWhileItRuns,  // The command waits for it.
  kAtTheEnd,     // While the lane is being judged.
};

struct SoakedLane {
  std::string name, repository, place;
  const Victim* victim = nullptr;  // Until it has been killed.
  Moment moment = Moment::kAnyTime;
  std::optional<Clock::time_point> due;
  UniqueFd input;  // The command goes on when this is closed.
  std::optional<Child> process;
  std::string story;
  bool undisturbed = false;
};

class Soak {
 public:
  Soak(User user, std::size_t lanes)
      : space_(user, 16 + lanes / 8), random_(parse_number(variable("LANEKEEP_TEST_SEED")).value_or(1)) {
    adopt_orphans();
    for (std::size_t slot = 0; slot <= kInPlace; ++slot) space_.clone(concat('r', slot));
    space_.write("../after_lane.sh", must(read_file(source_path("tests/soak/after_lane.sh"))));
  }

  void round(std::size_t count, bool fills) {
    std::vector<SoakedLane> lanes;
    std::string notes;
    for (std::size_t slot = 0; slot < count; ++slot) {
      const auto& lane = lanes.emplace_back(choose(slot, fills));
      if (slot <= kInPlace)
        notes += concat("echo notes before ", notes_of(lane), " >", lane.repository, "/notes\n");
    }
    space_.ok(notes);
    const auto start = Clock::now();
    auto fill_at = fills ? start + some_of(length_ * 3 / 4) : Clock::time_point::max();
    for (std::size_t next = 0; next < count || std::ranges::any_of(lanes, runs);) {
      if (next < count) launch(lanes[next++]);
      for (auto& lane : lanes) attend(lane);
      // At the latest when the first lane has ended, while others still run.
      if (fill_at != Clock::time_point::max() &&
          (Clock::now() > fill_at || (next == count && !runs(lanes[0])))) {
        space_.fill(below(3) == 0 ? 0 : below(64));
        fill_at = Clock::time_point::max();
      }
      if (Clock::now() - start > 5min) throw std::runtime_error("a lane hangs");
      std::this_thread::sleep_for(2ms);
    }
    if (!fills) length_ = Clock::now() - start;
    EXPECT_THAT(processes_left(), IsEmpty());
    space_.make_room();
    space_.ok("lane list --all >/dev/null");  // Any command clears up after the lanes that died.
    expect_no_new_litter();
    look_after(lanes);
  }

  void finish() {
    space_.ok(
        "lane prune --all --older-than 0s; for name in $(ls $LANEKEEP_HOME/lanes); do lane discard $name; "
        "done");
    EXPECT_EQ(space_.ok("ls -A $LANEKEEP_HOME/lanes; lane list --all --json"), "{\"lanes\":[]}\n");
    EXPECT_EQ(space_.ok(R"(for r in ../disk/r*; do (cd $r; git fsck 2>&1; git branch --list 'lane/*'
                           ls -A .git/worktrees 2>/dev/null || true; git status --short -- ':!notes'); done)"),
              "");
    EXPECT_THAT(processes_left(), IsEmpty());
    expect_no_new_litter();
    for (const auto& [what, count] : tally_) print(concat(count, '\t', what, '\n'));
    // A soak in which nothing happened would show nothing.
    for (const auto& victim : kVictims) EXPECT_GT(tally_[concat("killed: ", victim.name)], 0) << victim.name;
    EXPECT_GT(tally_["met a full disk"], 0);
    EXPECT_GT(tally_["exit 0"], 0);
  }

 private:
  static bool runs(const SoakedLane& lane) { return lane.process.has_value(); }
  static std::string notes_of(const SoakedLane& lane) { return lane.place == "in-place" ? lane.name : "all"; }
  std::size_t below(std::size_t bound) { return random_() % bound; }
  Clock::duration some_of(Clock::duration whole) { return whole * static_cast<int>(below(1000)) / 1000; }
  std::string output_of(const SoakedLane& lane) const { return concat(space_.home(), '/', lane.name); }
  bool has_said(const SoakedLane& lane, std::string_view text) const {
    return contains(read_file(output_of(lane)).value_or(""), text);
  }

  SoakedLane choose(std::size_t slot, bool fills) {
    SoakedLane lane{.name = concat('n', started_++),
                    .repository = concat(space_.disk(), "/r", std::min(slot, kInPlace)),
                    .place = slot < kInPlace ? "in-place" : "worktree"};
    if (started_ <= kVictims.size()) {
      lane.victim = &kVictims.at(started_ - 1);
      lane.moment = Moment::kWhileItRuns;
    } else if (started_ > kVictims.size() + 1 && below(4) < (fills ? 1U : 3U)) {
      // `lane` has the most to leave behind, so it is hit most.
      lane.victim = &kVictims.at(below(2) == 0 ? 0 : below(kVictims.size()));
      lane.moment =
          std::array{Moment::kAnyTime, Moment::kAnyTime, Moment::kWhileItRuns, Moment::kAtTheEnd}.at(
              below(4));
    }
    lane.undisturbed = !fills && lane.victim == nullptr;
    lane.story = concat(lane.name, ", ", lane.place, fills ? ", with a disk that filled" : "");
    return lane;
  }

  void launch(SoakedLane& lane) {
    // It leaves a process behind, and sometimes tries to commit. Nothing is sent to the destination.
    const auto script =
        concat(": command; sleep 600 & ", lane.place == "in-place" ? "echo mine >notes; " : "",
               "echo work of ", lane.name, " >", lane.name, " && echo wrote; ",
               !lane.undisturbed && below(8) == 0 ? "git commit -am mine; " : "",
               "echo waiting; read -r _; echo finished");
    auto program = space_.shell(concat("exec lane run --name ", lane.name, " --own ", lane.name,
                                       lane.place == "in-place" ? " --own notes" : " --worktree",
                                       " --allow-net api.lane.test --purpose soak -- sh -c ",
                                       shell_quote(script), " >", output_of(lane), " 2>&1"));
    auto input = must(make_pipe());
    program.folder = lane.repository;
    program.streams[0] = input.read.get();
    lane.process = must(spawn(program));
    if (lane.moment == Moment::kWhileItRuns) lane.input = std::move(input.write);
    if (lane.moment == Moment::kAnyTime) lane.due = Clock::now() + some_of(length_ * 3 / 4);
  }

  void attend(SoakedLane& lane) {
    if (!runs(lane)) return;
    siginfo_t ended{};
    ::waitid(P_PID, lane.process->pid(), &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid != 0) return collect(lane);
    if (lane.victim == nullptr) return;
    if (!lane.due && has_said(lane, lane.moment == Moment::kAtTheEnd ? "finished\n" : "waiting\n"))
      lane.due = Clock::now();
    if (!lane.due || Clock::now() < *lane.due) return;

    auto family = descendants_of(lane.process->pid());
    if (lane.victim->mark.empty()) std::ranges::shuffle(family, std::mt19937(started_ + family.size()));
    family.insert(lane.victim->mark.empty() ? family.end() : family.begin(), lane.process->pid());
    for (const pid_t pid : family) {
      const auto line = command_line_of(pid);
      const bool is_lane = pid == lane.process->pid();
      if (!contains(line, lane.victim->mark) || (is_lane && lane.victim != kVictims.data())) continue;
      // What a killed git leaves in a repository is git's affair.
      if (name_of(line.substr(0, line.find(' '))) == "git" || !kill_descendant(pid)) continue;
      ++tally_[concat("killed: ", lane.victim->name)];
      lane.story += concat(", killed: ", line.substr(0, 120));
      lane.victim = nullptr;
      break;
    }
    lane.input.reset();
  }

  void collect(SoakedLane& lane) {
    const int status = must(lane.process->wait());
    lane.process.reset();
    lane.story += concat(", exit ", status, ":\n", read_file(output_of(lane)).value_or(""));
    ++tally_[concat("exit ", status)];
    if (has_said(lane, "No space left") || has_said(lane, "disk is full")) ++tally_["met a full disk"];
    EXPECT_TRUE(!lane.undisturbed || status == 0) << "another lane's fate reached " << lane.story;
  }

  void look_after(const std::vector<SoakedLane>& lanes) {
    std::string script;
    for (const auto& lane : lanes) {
      script += concat("cd ", lane.repository, "; sh ", space_.root(), "/after_lane.sh ", lane.name, ' ',
                       lane.place, ' ', output_of(lane), ' ', notes_of(lane), " 2>", output_of(lane),
                       ".faults || echo failed >>", output_of(lane), ".faults &\n");
    }
    space_.ok(script + "wait");
    for (const auto& lane : lanes) EXPECT_EQ(space_.read(output_of(lane) + ".faults"), "") << lane.story;
  }

  void expect_no_new_litter() {
    for (const auto& piece : space_.litter()) {
      if (litter_.insert(piece).second) ADD_FAILURE() << "left behind: " << piece;
    }
  }

  SmallDiskSpace space_;
  std::mt19937_64 random_;
  std::size_t started_ = 0;
  Clock::duration length_ = 1s;  // Of the latest round with room on the disk.
  std::map<std::string, int> tally_;
  std::set<std::string> litter_;
};

void soak(User user, std::size_t lanes) {
  Soak soak(user, lanes);
  for (std::size_t done = 0; done < lanes; done += kAtOnce)
    soak.round(std::min(kAtOnce, lanes - done), done / kAtOnce % 3 == 1);
  soak.finish();
}

TEST(ShortSoak, LeavesNothingAndLosesNothing) { soak(current_user(), 5 * kAtOnce); }

TEST(FullSoak, LeavesNothingAndLosesNothing) {
  soak(User::kOrdinary, parse_number(variable("LANEKEEP_TEST_LANES")).value_or(1000));
}

}  // namespace
}  // namespace lanekeep::test
