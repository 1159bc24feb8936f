// lane amend
#include "evidence/glob.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/from_root.hpp"
#include "lane/cli/json_output.hpp"
#include "lane/cli/watching.hpp"
#include "lane/run/afterwards/rejudge.hpp"

namespace lanekeep::cli {
namespace {

Result<run::Ended> amend_lane(const Arguments& arguments, std::string& conflict) {
  run::Amendment amendment{.waive_refusals = arguments.has("--waive-refusals")};
  for (const auto& glob : arguments.all("--own"))
    amendment.more_owned.push_back(TRY(evidence::normalise_glob(glob)));
  if (amendment.more_owned.empty() && !amendment.waive_refusals)
    return fail("say what to amend: --own GLOB, or --waive-refusals");
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(lane_named(arguments)));
  TRY(confirm_meant_from_root(arguments, "--own", Typed::kGlobs, lane.repository));
  return run::amend(registry, lane, amendment, show_event, conflict);
}

}  // namespace

Command amend_command() {
  return {.name = "amend",
          .summary = "Judge a finished lane again, with more owned paths or with its refusals waived",
          .example = "lane amend last --own package-lock.json",
          .options = {kLaneOperand,
                      {"--own", "GLOB",
                       "A path that the lane may have changed too, from the repository's root", Count::kMany},
                      {"--waive-refusals", "", "Let refused git calls pass, if git is untouched"},
                      {"--json", "", "Print the new manifest"}},
          .run = reporting(amend_lane)};
}

}  // namespace lanekeep::cli
