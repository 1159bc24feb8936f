// ratio [--steps | --before SCRIPT] LABEL TARGET ROUNDS OURS... ::: PEER...
// Times two commands in turns, so that both meet the same load, and prints one table row: the median of
// the rounds' ratios, their quartiles, both median times and our peak memory.
// With --steps the rounds are the parts of one job: $ROUND counts them from 1, and the totals are compared.
// With --before a shell runs SCRIPT, untimed, before each command, with $SIDE as "ours" or "peer".
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "common/sys/environment.hpp"

namespace {

struct Side {
  lanekeep::Strings command;
  std::vector<double> milliseconds;
  long peak_kib = 0;

  void run() {
    const auto argv = lanekeep::to_pointers(command);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    const auto start = std::chrono::steady_clock::now();
    pid_t pid = 0;
    int status = -1;
    rusage usage{};
    if (posix_spawnp(&pid, argv[0], &actions, nullptr, argv.data(), environ) == 0)
      wait4(pid, &status, 0, &usage);
    milliseconds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    posix_spawn_file_actions_destroy(&actions);
    peak_kib = std::max(peak_kib, usage.ru_maxrss);
    if (status != 0) {
      std::fprintf(stderr, "ratio: failed: %s\n", lanekeep::join(command, " ").c_str());
      std::exit(1);
    }
  }
};

double quartile(std::vector<double> values, std::size_t which) {
  std::sort(values.begin(), values.end());
  return values[((values.size() - 1) * which + 2) / 4];
}

}  // namespace

int main(int argc, char** argv) {
  const bool steps = argc > 1 && std::string_view(argv[1]) == "--steps";
  const bool prepares = argc > 2 && std::string_view(argv[1]) == "--before";
  const lanekeep::Strings words(argv + (prepares ? 3 : steps ? 2 : 1), argv + argc);
  const auto divide = std::find(words.begin(), words.end(), ":::");
  const auto rounds = words.size() > 2 ? lanekeep::parse_number(words[2]).value_or(0) : 0;
  if (rounds == 0 || divide - words.begin() < 4 || words.end() - divide < 2) {
    std::fputs("usage: ratio [--steps | --before SCRIPT] LABEL TARGET ROUNDS OURS... ::: PEER...\n", stderr);
    return 2;
  }
  Side ours{{words.begin() + 3, divide}};
  Side peer{{divide + 1, words.end()}};
  std::vector<double> ratios;
  const auto warm_up = steps ? 0 : rounds / 10;
  for (std::uint64_t round = 0; round < warm_up + rounds; ++round) {
    if (steps) ::setenv("ROUND", lanekeep::concat(round + 1).c_str(), 1);
    for (const bool is_ours : {round % 2 == 0, round % 2 != 0}) {
      if (prepares) Side{{"env", is_ours ? "SIDE=ours" : "SIDE=peer", "sh", "-ec", argv[2]}}.run();
      (is_ours ? ours : peer).run();
    }
    if (round >= warm_up) ratios.push_back(ours.milliseconds.back() / peer.milliseconds.back());
  }
  const auto time_of = [&](const Side& side) {
    return steps ? std::reduce(side.milliseconds.begin(), side.milliseconds.end())
                 : quartile(side.milliseconds, 2);
  };
  const double ratio = steps ? time_of(ours) / time_of(peer) : quartile(ratios, 2);
  const bool met = ratio <= std::strtod(words[1].c_str(), nullptr);
  const auto target =
      words[1] == "-" ? "none" : lanekeep::concat("≤ ", words[1], "× ", met ? "met" : "missed");
  std::printf("| %s | %.3f× | %.3f–%.3f | %s | %.2f ms | %.2f ms | %.1f MiB |\n", words[0].c_str(), ratio,
              quartile(ratios, 1), quartile(ratios, 3), target.c_str(), time_of(ours), time_of(peer),
              static_cast<double>(ours.peak_kib) / 1024);
}
