#include "lane/report/next_steps.hpp"

#include <set>

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/glob.hpp"
#include "evidence/verdict.hpp"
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
  const auto code = static_cast<VerdictCode>(manifest.at("verdict").at("code").get<int>());
  const bool changed = !manifest.at("changes").empty();
  const auto [own, network] = suggest(manifest);
  std::string own_flags;
  for (const auto& glob : own) own_flags += " --own " + shell_quote(glob);

  if (lane.state == registry::State::kCompleted) return {};
  if (lane.fate == registry::Fate::kUndone) return {command("report"), command("discard")};
  if (lane.state == registry::State::kReady) {
    return {command("diff"), workspace::traits_of(lane.place).is_copy
                                 ? command("apply")
                                 : command("commit", " --brief-met -m TEXT")};
  }
  if (code == VerdictCode::kError || !manifest.at("faults").empty()) return {command("log"), "lane doctor"};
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
    return changed ? Strings{first, command("undo")} : Strings{first};
  }
  const auto resume = command("resume", " -- COMMAND");
  if (!network.empty()) return {command("show", " --suggest"), resume};
  return changed ? Strings{resume, command("undo")} : Strings{resume};
}

}  // namespace lanekeep::report
