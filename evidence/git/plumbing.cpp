#include "evidence/git/plumbing.hpp"

#include "common/git/host_git.hpp"

namespace lanekeep::evidence {

Result<Program> plumbing_program(const Checkout& checkout, const Strings& arguments) {
  const auto git = TRY(
      git::HostGit::open(checkout.repository.git_folder, {checkout.top}, git::HostGit::Obeys::kRepository));
  // Without these, git holds a large packed blob whole, and maps all of its pack.
  const Strings streaming{"core.bigFileThreshold=4m", "core.packedGitWindowSize=4m",
                          "core.packedGitLimit=16m"};
  auto program = TRY(git.program(
      {.arguments = arguments, .settings = streaming, .variables = {{"GIT_NO_REPLACE_OBJECTS", "1"}}}));
  program.streams = {-1, -1, -1};
  return program;
}

Result<std::string> plumbing(const Checkout& checkout, const Strings& arguments, Match match,
                             std::string_view input) {
  // The time limit is for a FIFO in the place of a file that git opens.
  const CaptureOptions options{.input = input,
                               .timeout = std::chrono::seconds(input.empty() ? 60 : 600),
                               .limit = std::size_t{1} << 30};
  auto ran = TRY(capture(TRY(plumbing_program(checkout, arguments)), options));
  if (ran.status == 0 || (ran.status == 1 && match == Match::kOptional)) return std::move(ran.out);
  const bool too_old = checkout.reftable && contains(ran.err, "refstorage");
  return fail("git ", arguments[0], " failed in ", checkout.repository.git_folder, ": ",
              too_old ? "reftable needs git 2.45 or later, and a ref storage URI 2.54; put one on PATH"
                      : trim(ran.err).substr(0, 400));
}

}  // namespace lanekeep::evidence
