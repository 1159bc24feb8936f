// Many lanes at once, with kills and a disk that fills. LANEKEEP_TEST_SEED picks other fates, and
// LANEKEEP_TEST_LANES another number. The seed fixes what is done to each lane, not the scheduler's part in
// it.
//
// Some lanes are those of an agent with a private git. Each looks up a name, asks its model on a sign-in that
// must be renewed first, and commits; `after_lane.sh` then lands those commits with a signed proof.
#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <random>
#include <thread>

#include "broker/sign_in.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/soak/processes.hpp"
#include "tests/soak/small_disk.hpp"

namespace lanekeep::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kAtOnce = 16;
constexpr std::size_t kInPlace =
    8;  // Each in a repository of its own, as are the agents. The others share one.
constexpr std::size_t kAgents = 3;
constexpr std::size_t kShared = kInPlace + kAgents;

// It stands for Codex, and runs its last argument.
constexpr const char* kAgent = "#!/bin/sh\nfor script; do :; done\nexec sh -c \"$script\"\n";
constexpr const char* kAgentsWork =
    R"(git add $LANE_NAME && git commit -qm "Commit of $LANE_NAME" && echo committed
  getent hosts api.lane.test >/dev/null && ! getent hosts other.lane.test && echo resolved
  curl -fsS -o /dev/null -H "Authorization: Bearer $OPENAI_API_KEY" "$OPENAI_BASE_URL/responses" \
    -d '{"model": "m", "tools": [{"type": "function", "name": "x"}]}' && echo answered
)";

struct Victim {
  std::string_view name;
  std::string_view mark;  // In its command line.
};
constexpr std::array kVictims{Victim{"lane", " --name "}, Victim{"supervisor", "lane-guest supervise"},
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
    for (std::size_t slot = 0; slot <= kShared; ++slot) space_.clone(concat('r', slot));
    space_.write("../bin/codex", kAgent);
    space_.environment["PATH"].insert(0, space_.root() + "/bin:");
    space_.ok(R"(chmod +x ../bin/codex; cd ..; mkdir -p $LANEKEEP_HOME/sign-ins
                 openssl genpkey -algorithm ed25519 -out key.pem; openssl pkey -in key.pem -pubout -out key.pub)");
    space_.write("../after_lane.sh", must(read_file(source_path("tests/soak/after_lane.sh"))));
  }

  void round(std::size_t count, bool fills) {
    std::vector<SoakedLane> lanes;
    std::string notes;
    for (std::size_t slot = 0; slot < count; ++slot) {
      const auto& lane = lanes.emplace_back(choose(slot, fills));
      if (slot <= kShared)
        notes += concat("echo notes before ", notes_of(lane), " >", lane.repository, "/notes\n");
    }
    space_.ok(notes);
    sign_in_with_a_lapsed_token();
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
    services_.reset();
    if (!fills) length_ = Clock::now() - start;
    EXPECT_THAT(processes_left(), IsEmpty());
    space_.make_room();
    space_.ok("lane list --all >/dev/null");  // Any command clears up after the lanes that died.
    expect_no_new_litter();
    look_after(lanes);
    EXPECT_TRUE(broker::SignIn::parse(space_.read(sign_in_file()))) << "the sign-in is damaged";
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
    for (const auto* step : {"committed", "resolved", "answered", "landed"})
      EXPECT_GT(tally_[concat("agent ", step)], 0) << step;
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

  std::string sign_in_file() const { return space_.state() + "/sign-ins/codex"; }

  // Anew for each round, since a broker that is killed during a renewal takes the new tokens with it.
  void sign_in_with_a_lapsed_token() {
    services_.emplace(space_, "subscriptions");
    space_.environment["HTTPS_PROXY"] = "http://127.0.0.1:" + space_.environment["PROXY"];
    space_.environment["SSL_CERT_FILE"] = space_.root() + "/subscriptions/ca.pem";
    services_->write("command", "");
    services_->write("lifetime", "0");
    space_.ok(R"(url=https://auth.openai.com/oauth/token
      curl -fsS --cacert $SSL_CERT_FILE -d grant_type=authorization_code $url | jq --arg url $url \
        '{version: 1, access_token, refresh_token, token_url: $url, client_id: "soak", fields: {}, renewed: 0,
          command: "lane login codex"}' >)" +
              sign_in_file());
    services_->write("lifetime", "3600");
  }

  SoakedLane choose(std::size_t slot, bool fills) {
    SoakedLane lane{.name = concat('n', started_++),
                    .repository = concat(space_.disk(), "/r", std::min(slot, kShared)),
                    .place = slot < kInPlace  ? "in-place"
                             : slot < kShared ? "agent"
                                              : "worktree"};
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
    const auto script = concat(
        ": command; sleep 600 & ", lane.place == "in-place" ? "echo mine >notes; " : "", "echo work of ",
        lane.name, " >", lane.name, " && echo wrote; ", lane.place == "agent" ? kAgentsWork : "",
        !lane.undisturbed && lane.place != "agent" && below(8) == 0 ? "git commit -am mine; " : "",
        "echo waiting; read -r _; echo finished");
    const bool is_agent = lane.place == "agent";
    auto program = space_.shell(
        concat("exec lane ", is_agent ? "codex" : "run", " --name ", lane.name, " --own ", lane.name,
               is_agent                   ? ""
               : lane.place == "in-place" ? " --own notes"
                                          : " --worktree",
               " --allow-net api.lane.test --purpose soak -- ", is_agent ? "exec " : "sh -c ",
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
    if (lane.place != "agent") return;
    for (const auto* step : {"committed", "resolved", "answered"})
      tally_[concat("agent ", step)] += has_said(lane, concat('\n', step, '\n')) ? 1 : 0;
    EXPECT_TRUE(!lane.undisturbed || (has_said(lane, "\ncommitted\n") && has_said(lane, "\nresolved\n")))
        << lane.story;
  }

  void look_after(const std::vector<SoakedLane>& lanes) {
    std::string script;
    for (const auto& lane : lanes) {
      script += concat("cd ", lane.repository, "; sh ", space_.root(), "/after_lane.sh ", lane.name, ' ',
                       lane.place, ' ', output_of(lane), ' ', notes_of(lane), " 2>", output_of(lane),
                       ".faults || echo failed >>", output_of(lane), ".faults &\n");
    }
    tally_["agent landed"] += static_cast<int>(split(space_.ok(script + "wait"), '\n').size());
    for (const auto& lane : lanes) EXPECT_EQ(space_.read(output_of(lane) + ".faults"), "") << lane.story;
  }

  void expect_no_new_litter() {
    for (const auto& piece : space_.litter()) {
      if (litter_.insert(piece).second) ADD_FAILURE() << "left behind: " << piece;
    }
  }

  SmallDiskSpace space_;
  std::optional<StandIn> services_;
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
