#include "guard/seccomp/condense.hpp"

#include <algorithm>
#include <span>

namespace lanekeep::guard {
namespace {

constexpr int kBeyondEveryCall = 1024;
constexpr std::size_t kLongestJump = 255;

struct CallRange {
  std::uint32_t first;
  std::size_t answer;  // The place of its return instruction.
};

// Appends one test for each border between `ranges`, and returns the place where their search starts.
std::size_t add_search(Instructions& program, std::span<const CallRange> ranges) {
  if (ranges.size() == 1) return ranges.front().answer;
  const auto half = ranges.size() / 2;
  const auto at = program.size();
  program.emplace_back();
  const auto below = add_search(program, ranges.first(half));
  const auto above = add_search(program, ranges.subspan(half));
  program[at] = {BPF_JMP | BPF_JGE | BPF_K, static_cast<std::uint8_t>(above - at - 1),
                 static_cast<std::uint8_t>(below - at - 1), ranges[half].first};
  return at;
}

}  // namespace

Result<std::uint32_t> run_filter(const Instructions& program, const seccomp_data& call) {
  std::uint32_t held = 0;
  for (std::size_t at = 0; at < program.size(); ++at) {
    const auto& step = program[at];
    const auto branch = [&](bool taken) { at += taken ? step.jt : step.jf; };
    switch (step.code) {
      case BPF_LD | BPF_W | BPF_ABS:
        std::memcpy(&held, reinterpret_cast<const char*>(&call) + step.k, sizeof held);
        break;
      case BPF_ALU | BPF_AND | BPF_K:
        held &= step.k;
        break;
      case BPF_JMP | BPF_JA:
        at += step.k;
        break;
      case BPF_JMP | BPF_JEQ | BPF_K:
        branch(held == step.k);
        break;
      case BPF_JMP | BPF_JGT | BPF_K:
        branch(held > step.k);
        break;
      case BPF_JMP | BPF_JGE | BPF_K:
        branch(held >= step.k);
        break;
      case BPF_RET | BPF_K:
        return step.k;
      default:
        return fail("the filter holds an unknown instruction, ", step.code);
    }
  }
  return fail("the filter has no answer");
}

Result<Instructions> condense(const Instructions& allowlist, std::uint32_t architecture) {
  std::vector<std::uint32_t> answers;
  std::vector<CallRange> ranges;
  for (int number = 0; number <= kBeyondEveryCall; ++number) {
    const auto answer = TRY(run_filter(allowlist, {.nr = number, .arch = architecture}));
    const std::size_t index = std::ranges::find(answers, answer) - answers.begin();
    if (index == answers.size()) answers.push_back(answer);
    if (ranges.empty() || ranges.back().answer != index)
      ranges.push_back({static_cast<std::uint32_t>(number), index});
  }
  if (answers[ranges.back().answer] == SECCOMP_RET_ALLOW || ranges.size() + answers.size() > kLongestJump)
    return fail("the allowlist cannot be condensed");

  // The load, a test for each border, then the answers.
  for (auto& range : ranges) range.answer += ranges.size();
  Instructions program{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  add_search(program, ranges);
  for (const auto answer : answers) program.push_back({BPF_RET | BPF_K, 0, 0, answer});
  return program;
}

}  // namespace lanekeep::guard
