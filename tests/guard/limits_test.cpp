#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

class Limits : public InRepository {
 protected:
  // The script fails under the limit and is told why, and succeeds in a lane without it.
  void expect_told(const std::string& script, std::string_view flags, const std::string& limit) {
    const auto limited = space.sh(guarded(script, flags));
    EXPECT_NE(limited.status, 0) << script;
    EXPECT_THAT(limited.err, HasSubstr(limit)) << script;
    EXPECT_THAT(space.sh("LINGER=0 " + guarded(script)), Exits(0)) << "the control failed: " << script;
  }
};
FOR_EACH_USER(Limits);

TEST_P(Limits, TimeEndsEvenACommandThatIgnoresSigterm) {
  const auto stubborn = space.sh(guarded("trap '' TERM; sleep 600", "--timeout 0.5s"));
  EXPECT_THAT(stubborn, Exits(124));
  EXPECT_THAT(stubborn.err, HasSubstr("time limit"));
  EXPECT_THAT(space.sh(guarded("kill -STOP $$", "--timeout 0.2s")), Exits(124));
  EXPECT_THAT(space.sh(guarded("exit 5", "--timeout 10m")), Exits(5));
}

TEST_P(Limits, MemoryIsLimitedForOneProcessAndForAll) {
  expect_told(python("x = b'x' * (150 << 20)"), "--memory 100MiB", "memory limit of 100");
  const auto part =
      python("import os, time; x = b'x' * (40 << 20); time.sleep(int(os.environ.get('LINGER', 100)))");
  expect_told(concat("for i in 1 2 3; do ", part,
                     " & last=\"$last $!\"; done; for p in $last; do wait $p || exit; done"),
              "--memory 100MiB", "memory limit of 100");
  EXPECT_EQ(space.sh(guarded(python("x = b'x' * (20 << 20)"), "--memory 100MiB")).err, "");
}

TEST_P(Limits, ProcessesAreLimited) {
  expect_told("for i in $(seq 30); do sleep ${LINGER-100} & done; wait", "--processes 10",
              "process limit of 10");
  EXPECT_THAT(space.sh(guarded("for i in $(seq 30); do env true; done", "--processes 10")), Exits(0));
}

TEST_P(Limits, ScratchSharesOneDiskLimitAndTheWorkTreeHasNone) {
  expect_told("for d in ~ /tmp /dev/shm; do head -c 3M /dev/zero >$d/f || exit; done", "--disk 8MiB",
              "disk limit of 8");
  in_lane("head -c 9M /dev/zero >large", "--disk 8MiB");
}

TEST_P(Limits, TheContractSaysWhatKeepsEach) {
  const auto* flags = "--timeout 1h --memory 1GiB --processes 100 --disk 1GiB --cpus 1";
  EXPECT_EQ(contract_row("time_limit", flags), "enforced timer");
  EXPECT_EQ(contract_row("disk_limit", flags), "enforced tmpfs");
  if (contains(in_lane("cat /proc/self/cgroup", flags), "/lanekeep-")) {
    EXPECT_EQ(contract_row("memory_limit", flags), "enforced cgroup v2");
    return;
  }
  EXPECT_EQ(contract_row("memory_limit", flags), "partial rlimit");
  EXPECT_EQ(contract_row("process_limit", flags),
            GetParam() == User::kRoot ? "partial sampling" : "enforced rlimit");
  EXPECT_EQ(contract_row("cpu_limit", flags), "partial affinity");
  EXPECT_EQ(in_lane("nproc", flags), "1\n");
}

}  // namespace
}  // namespace lanekeep::test
