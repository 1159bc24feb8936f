// Sizes, turns and the registry.
#include "tests/support/workspace.hpp"
#include "vmctl/ledger.hpp"
#include "vmctl/qemu/process.hpp"
#include "vmctl/turn.hpp"

namespace lanekeep::test {
namespace {

using namespace std::chrono_literals;
using vm::State;
using Step = vm::Turn::Step;

constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;

vm::Entry entry_in(State state, const std::string& digest = "ours") {
  const auto name = vm::new_name();
  return {.name = name,
          .state = state,
          .lease = {vm::now() + 1h},
          .layout = {"/nowhere/" + name},
          .account = {1000, 1000},
          .image_digest = digest};
}

TEST(Settings, HaveTheDocumentedDefaults) {
  const auto settings = must(vm::read_settings({}));
  EXPECT_EQ(settings.size, (vm::Size{4, 8 * kGiB, 30 * kGiB}));
  EXPECT_EQ(settings.time, 60min);
  EXPECT_EQ(settings.copy_out, 256U << 20);
  EXPECT_EQ(settings.most_vms, 2U);
}

TEST(Settings, ComeFromTheLimitsBeforeTheVariables) {
  const auto settings = must(vm::read_settings({{"LANEKEEP_VM_CPUS", " 3 "}, {"LANEKEEP_VM_MEMORY", "2g"}}));
  EXPECT_EQ(vm::size_for({.memory = kGiB}, settings), (vm::Size{3, kGiB, 30 * kGiB}));
  for (const auto* bad : {"0", "-1", "many"}) {
    EXPECT_THAT(error_of(vm::read_settings({{"LANEKEEP_VM_MAX", bad}})), StartsWith("LANEKEEP_VM_MAX"));
  }
}

TEST(Settings, AreCappedToTheHost) {
  const vm::Size host{2, 3 * kGiB, 10 * kGiB};
  EXPECT_EQ(must(vm::fit({}, host, kGiB)), host);
  EXPECT_EQ(must(vm::fit({1, kGiB, 2 * kGiB}, host, kGiB)), (vm::Size{1, kGiB, 2 * kGiB}));
  EXPECT_THAT(error_of(vm::fit({1, 1000, kGiB}, host, kGiB)), HasSubstr("cannot boot"));
  EXPECT_THAT(error_of(vm::fit({1, kGiB, 1000}, host, kGiB)), HasSubstr("cannot hold the image"));
  EXPECT_THAT(error_of(vm::fit({}, host, 11 * kGiB)), HasSubstr("free some"));
}

TEST(Turn, FollowsTheTable) {
  struct Case {
    std::vector<vm::Entry> before;
    Step step;
  };
  auto expiring = entry_in(State::kWarm);
  expiring.lease.deadline = vm::now();
  auto larger = entry_in(State::kWarm);
  larger.wanted.cpus = 64;
  const std::vector<Case> cases{
      {{}, Step::kBoot},
      {{entry_in(State::kRunning)}, Step::kBoot},
      {{entry_in(State::kRunning), entry_in(State::kBooting)}, Step::kWait},
      {{entry_in(State::kKept), entry_in(State::kClosing)}, Step::kWait},
      {{entry_in(State::kWaiting)}, Step::kWait},
      {{entry_in(State::kRunning), entry_in(State::kWarm)}, Step::kTake},
      {{entry_in(State::kRunning), entry_in(State::kWarming)}, Step::kWait},
      {{entry_in(State::kRunning), entry_in(State::kWarm, "another image")}, Step::kEvict},
      {{entry_in(State::kRunning), larger}, Step::kEvict},
      {{entry_in(State::kWarm, "another image")}, Step::kBoot},
      {{expiring}, Step::kBoot},
  };
  for (std::size_t i = 0; i < cases.size(); ++i) {
    auto vms = cases[i].before;
    vms.push_back(entry_in(State::kWaiting));
    EXPECT_EQ(vm::turn_of(vms.back(), vms, 2, vm::now()).step, cases[i].step) << "case " << i;
  }
}

TEST(Turn, ThePoolNeverTakesATasksPlace) {
  EXPECT_TRUE(vm::has_room_to_warm({.count = 1}, {entry_in(State::kRunning)}, 2));
  EXPECT_FALSE(vm::has_room_to_warm({.count = 1}, {entry_in(State::kWarming)}, 2));
  EXPECT_FALSE(vm::has_room_to_warm({.count = 1}, {entry_in(State::kRunning)}, 1));
  EXPECT_FALSE(vm::has_room_to_warm({.count = 1}, {entry_in(State::kWaiting)}, 9));
}

TEST(Reaping, SparesWhatIsAliveAndWithinItsLifetime) {
  const auto alive = must(vm::token_of(::getpid()));
  auto entry = entry_in(State::kRunning);
  EXPECT_EQ(vm::reason_to_reap(entry), "");
  entry.lease.owner = entry.qemu = alive;
  EXPECT_EQ(vm::reason_to_reap(entry), "");
  entry.qemu += '0';
  EXPECT_EQ(vm::reason_to_reap(entry), "it has stopped");
  entry.lane = "fix";
  EXPECT_EQ(vm::reason_to_reap(entry), "") << "a live lane closes its own VM";
  entry.lease.owner += '0';
  EXPECT_THAT(vm::reason_to_reap(entry), HasSubstr("owned it has ended"));
  entry.lease = {vm::now(), alive};
  EXPECT_THAT(vm::reason_to_reap(entry), HasSubstr("lifetime"));
}

TEST(Ledger, ReportsADamagedEntryAndNeverWritesOverIt) {
  const Workspace space;
  auto ledger = must(vm::Ledger::open(space.home()));
  const auto sound = entry_in(State::kRunning);
  const auto victim = entry_in(State::kRunning);
  must(ledger.save(sound));
  auto elsewhere = victim;
  elsewhere.layout.folder = "/home";
  auto newer = encode(victim);
  newer.replace(newer.find(": 1"), 3, ": 2");
  const auto file = concat(space.home(), "/vms/", victim.name, ".json");
  for (const auto& text :
       Strings{"", "[]", encode(victim).substr(0, 90), encode(sound), encode(elsewhere), newer}) {
    must(write_file(file, text));
    const auto entries = must(ledger.entries());
    ASSERT_EQ(entries.sound.size(), 1U) << text;
    EXPECT_EQ(encode(entries.sound[0]), encode(sound));
    EXPECT_THAT(entries.damaged, ElementsAre(HasSubstr(file)));
    EXPECT_FALSE(ledger.save(victim));
    EXPECT_EQ(must(read_file(file)), text);
  }
  EXPECT_THAT(error_of(ledger.find(victim.name)), HasSubstr("version 2"));
}

}  // namespace
}  // namespace lanekeep::test
