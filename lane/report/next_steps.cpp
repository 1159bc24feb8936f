#include "lane/report/next_steps.hpp"

#include <set>

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/glob.hpp"
#include "evidence/verdict.hpp"
#include "lane/run/private_git.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::report {

Suggestion suggest(const Json& manifest) {
  Suggestion suggestion;
  for (const auto& path : manifest.at("verdict").at("unowned")) {
    suggestion.own.push_back(evidence::glob_for(path.get<std::string>()));
  }
  std::set<std::string> needed;
  for (const auto& denial : manifest.at("denied")) needed.insert(denial.at("needs").get<std::string>());
  needed.erase("");
  suggestion.network.assign(needed.begin(), needed.end());
  return suggestion;
}

Strings next_steps(const registry::Lane& lane, const Json& manifest) {
  using evidence::VerdictCode;
  constexpr std::size_t kMostFlags = 4;
  const auto command = [&](std::string_view verb, std::string_view rest = {}) {
    return concat("lane ", verb, ' ', lane.name, rest);
  };
  if (lane.state == registry::State::kRunning) return {command("diff", " --stat"), command("stop")};
  const auto as_it_is = command("resume", " -- true");
  if (!lane.verdict)
    return {lane.audit_length == 0 ? command("log") : as_it_is, command("discard", " --force")};
  const auto code = static_cast<VerdictCode>(manifest.at("verdict").at("code").get<int>());
  const bool changed = !manifest.at("changes").empty();
  const auto [own, network] = suggest(manifest);
  std::string own_flags;
  for (const auto& glob : own) own_flags += " --own " + shell_quote(glob);

  if (lane.state == registry::State::kCompleted) return {};
  if (lane.fate == registry::Fate::kUndone) return {command("report"), command("discard")};
  if (lane.state == registry::State::kReady) {
    const auto task = run::stored_task(lane);
    const std::string brief_met = task && task->policy.brief.empty() ? "" : " --brief-met";
    if (!workspace::traits_of(lane.place).is_copy)
      return {command("diff"), command("commit", brief_met + " -m TEXT")};
    Strings steps{command("diff"), command("apply")};
    if (const auto commits = run::PrivateCommits::load(lane.files());
        commits && commits->came_back && commits->tip != commits->base)
      steps.push_back(command("commit", brief_met + " --keep-commits"));
    return steps;
  }
  if (code != VerdictCode::kError && manifest.at("command").at("ending") == "lost" && changed)
    return {command("diff"), command("resume", " -- COMMAND"), as_it_is};
  if (code == VerdictCode::kError || !manifest.at("faults").empty())
    return {"lane doctor", as_it_is, command("discard", " --force")};
  if (code == VerdictCode::kOwnership) {
    const bool amendable = own.size() <= kMostFlags && !lane.owned.empty();
    return {amendable ? command("amend", own_flags) : command("show", " --suggest"),
            command("undo", " --unowned")};
  }
  if (code == VerdictCode::kGitBoundary) {
    // The refusals make one reason, and each unowned path one.
    const bool only_refusals = manifest.at("refusals").at("changes") != 0 &&
                               manifest.at("verdict").at("reasons").size() == own.size() + 1;
    const auto first = only_refusals && own.size() <= kMostFlags
                           ? command("amend", " --waive-refusals" + own_flags)
                           : command("report");
    return {first, command(changed ? "undo" : "discard")};
  }
  const auto resume = command("resume", " -- COMMAND");
  Strings steps{resume};
  if (!network.empty()) steps.insert(steps.begin(), command("show", " --suggest"));
  if (changed) steps.push_back(as_it_is);
  steps.push_back(command(changed ? "undo" : "discard"));
  return steps;
}

}  // namespace lanekeep::report
