#include "evidence/git/plumbing.hpp"

#include "common/git/real_git.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::evidence {
namespace {

// A relative PATH entry, or one in the work tree, could lead to a `git` that the lane wrote.
Result<std::string> trusted_git(const std::string& top) {
  Strings candidates{variable("LANEKEEP_REAL_GIT"), variable("LANEWARD_REAL_GIT")};
  for (const auto& folder : split(variable("PATH") + ":/usr/bin:/bin", ':'))
    candidates.push_back(folder + "/git");
  for (const auto& candidate : candidates) {
    if (!candidate.starts_with('/') || ::access(candidate.c_str(), X_OK) != 0 || is_folder(candidate))
      continue;
    const auto program = real_path(candidate).value_or(top);
    if (is_within(program, top) || is_within(real_path(parent_of(candidate)).value_or(top), top)) continue;
    if (!git::is_shim(program)) return candidate;
  }
  return fail(
      "git is needed to read this repository, and none is on PATH outside the work tree; install git");
}

}  // namespace

Result<Program> plumbing_program(const Checkout& checkout, const Strings& arguments) {
  // Naming the git folder also spares the check on its owner, which guards against these same programs.
  Program program{
      .argv = {TRY(trusted_git(checkout.top)), "--no-pager", "--git-dir=" + checkout.repository.git_folder,
               "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c",
               "log.showSignature=false"},
      .environment = Environment{{"PATH", "/usr/bin:/bin"},
                                 {"LC_ALL", "C"},
                                 {"GIT_CONFIG_GLOBAL", "/dev/null"},
                                 {"GIT_CONFIG_NOSYSTEM", "1"},
                                 {"GIT_OPTIONAL_LOCKS", "0"},
                                 {"GIT_NO_REPLACE_OBJECTS", "1"},
                                 // A partial clone fetches a missing object through a program that its
                                 // config names. The second stops that in a git too old for the first.
                                 {"GIT_NO_LAZY_FETCH", "1"},
                                 {"GIT_ALLOW_PROTOCOL", ""}},
      .folder = "/",
      .streams = {-1, -1, -1}};
  program.argv.insert(program.argv.end(), arguments.begin(), arguments.end());
  return program;
}

Result<std::string> plumbing(const Checkout& checkout, const Strings& arguments, Finding finding,
                             std::string_view input) {
  // The time limit is for a FIFO in the place of a file that git opens.
  const CaptureOptions options{.input = input,
                               .timeout = std::chrono::seconds(input.empty() ? 60 : 600),
                               .limit = std::size_t{1} << 30};
  auto ran = TRY(capture(TRY(plumbing_program(checkout, arguments)), options));
  if (ran.status == 0 || (ran.status == 1 && finding == Finding::kMayFindNothing)) return std::move(ran.out);
  const bool too_old = checkout.reftable && contains(ran.err, "refstorage");
  return fail("git ", arguments[0], " failed in ", checkout.repository.git_folder, ": ",
              too_old ? "reftable needs git 2.45 or later; put one on PATH" : trim(ran.err).substr(0, 400));
}

}  // namespace lanekeep::evidence
