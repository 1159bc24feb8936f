#include "shim/decision.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "shim/in_place.hpp"
#include "shim/options.hpp"
#include "shim/outputs.hpp"
#include "shim/scratch.hpp"
#include "shim/settings.hpp"

namespace lanekeep::shim {
namespace {

constexpr int kNoSuchCommand = 1;  // As from git.

// git-lfs keeps a copy of each file that git has it compare. It cannot in a read-only git folder, and the
// file would then show as modified. Commands that report settings, or that need the stored files, are left
// alone.
void lend_lfs_storage(Invocation& call, const wire::LaneCard& card) {
  if (among("config var archive cat-file checkout-index", call.subcommand())) return;
  call.settings.push_back({"lfs.storage", path_join(card.temp, ".lanekeep-lfs")});
}

Decision answered(Judgement judged, int status) {
  if (!judged.ruling.absent) judged.ruling.rule = "its result is already in place, so git is not run";
  return {
      .ruling = std::move(judged.ruling), .allowed = true, .answer = status, .call = std::move(judged.call)};
}

Decision decide_alone(Judgement judged, Lookups& lookups) {
  auto& [ruling, call] = judged;
  if (ruling.reads())
    return {.ruling = std::move(ruling), .allowed = true, .call = disarmed(std::move(call))};
  if (const auto status = call.puzzle.empty() ? setting_in_place(call, lookups) : std::nullopt)
    return answered(std::move(judged), *status);
  return {.ruling = std::move(ruling), .repository = repository_of(call).repository, .call = call};
}

class LaneDecider {
 public:
  LaneDecider(const wire::LaneCard& card, Lookups& lookups)
      : card_(card), lookups_(lookups), scratch_(card, lookups) {}

  Decision decide(Invocation call) {
    auto traces = take_scratch_traces(call.environment);
    auto judged = judge(std::move(call), lookups_);
    auto decision = judged.ruling.reads() ? on_read(std::move(judged)) : on_change(std::move(judged));
    decision.call.environment.merge(traces);
    return decision;
  }

 private:
  Environment take_scratch_traces(Environment& environment) const {
    Environment traces;
    for (auto next = environment.lower_bound("GIT_TRACE");
         next != environment.end() && next->first.starts_with("GIT_TRACE");) {
      const auto entry = next++;
      if (entry->second.starts_with('/') && scratch_.holds(resolve_path(entry->second).value_or("/")))
        traces.insert(environment.extract(entry));
    }
    return traces;
  }

  [[nodiscard]] Invocation as_a_read(Invocation call) const {
    call = disarmed(std::move(call));
    lend_lfs_storage(call, card_);
    return call;
  }

  // A read in a scratch repository is passed on as it came, so that a partial clone there can fetch. Most
  // reads are made in the work tree, and need no look at the disk.
  [[nodiscard]] Decision on_read(Judgement&& judged) const {
    auto& [ruling, call] = judged;
    const bool at_home = call.git_dir.empty() && call.folder == "." &&
                         is_within(current_folder().value_or(""), card_.worktree);
    const bool scratch = at_home ? !card_.private_git.empty() : may_change(repository_of(call));
    return {.ruling = std::move(ruling),
            .allowed = true,
            .scratch = scratch,
            .call = scratch ? std::move(call) : as_a_read(std::move(call))};
  }

  Decision on_change(Judgement judged) {
    auto& [ruling, call] = judged;
    const auto target = target_of(call, lookups_);
    if (call.puzzle.empty()) {
      if (is_private(target) || (scratch_.holds(target) && !falls_through(call, target))) {
        // Git then holds to this for the pushes that it starts itself, such as a submodule's.
        if (target.pushes) call.environment["GIT_ALLOW_PROTOCOL"] = "file";
        return {.ruling = std::move(ruling), .allowed = true, .scratch = true, .call = std::move(call)};
      }
      if (writes_only_scratch(ruling, call))
        return {.ruling = std::move(ruling),
                .allowed = true,
                .scratch = true,
                .call = as_a_read(std::move(call))};
      auto status = ruling.absent ? std::optional(kNoSuchCommand) : setting_in_place(call, lookups_);
      if (!status) status = set_up_in_place(call, lookups_);
      if (status) return answered(std::move(judged), *status);
    }
    if (target.sends) ruling.rule = "it would push over a network";
    const bool at_lane =
        std::ranges::any_of(target.paths, [&](const auto& path) { return scratch_.belongs_to_lane(path); });
    return {.ruling = std::move(ruling),
            .elsewhere = call.located && !target.pushes && (target.lists_remote || !at_lane),
            .repository = target.lists_remote ? "" : target.repository,
            .call = std::move(call)};
  }

  // Under private git, all that the call touches is the lane's own repository or scratch. A push never is.
  [[nodiscard]] bool is_private(const Target& target) const {
    return !card_.private_git.empty() && !target.pushes && !target.paths.empty() &&
           std::ranges::all_of(target.paths, [&](const std::string& path) {
             return scratch_.belongs_to_lane(path) || scratch_.holds(path);
           });
  }
  [[nodiscard]] bool may_change(const Target& target) const {
    return is_private(target) || scratch_.holds(target);
  }

  // Git passes over a `.git` that it finds damaged, and in the work tree the next one up is the lane's.
  bool falls_through(const Invocation& call, const Target& target) {
    if (!scratch_.belongs_to_lane(target.repository) || among("init init-db clone", call.subcommand()) ||
        target.repository != repository_of(call).repository) {
      return false;
    }
    return lookups_.output(call, {"rev-parse", "--absolute-git-dir"}) != target.repository + '\n';
  }

  bool writes_only_scratch(const Ruling& ruling, const Invocation& call) {
    // Then the words do not say all that would happen, as with a shell alias.
    if (ruling.kind == Kind::kExec || ruling.kind == Kind::kUnknown || ruling.absent) return false;
    const auto outputs = outputs_of(call);
    return outputs && !objection_to_call(call, lookups_) &&
           std::ranges::all_of(*outputs, [&](const auto& path) { return scratch_.holds(path); });
  }

  const wire::LaneCard& card_;
  Lookups& lookups_;
  Scratch scratch_;
};

}  // namespace

Decision decide(Words words, Environment environment, const std::optional<wire::LaneCard>& card,
                Lookups& lookups) {
  auto call = parse_invocation(words, std::move(environment));
  if (card) return LaneDecider(*card, lookups).decide(std::move(call));
  return decide_alone(judge(std::move(call), lookups), lookups);
}

}  // namespace lanekeep::shim
