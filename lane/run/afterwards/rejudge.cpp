#include "lane/run/afterwards/rejudge.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "evidence/patch/patch.hpp"
#include "lane/record/history.hpp"
#include "lane/run/afterwards/hearing.hpp"
#include "lane/run/conclusion.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/transfer/end_state.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {
namespace {

Result<Ended> hear(registry::Registry& registry, registry::Lane& lane, Json facts, const Listener& listener,
                   const Motion& motion) {
  const auto task = TRY(stored_task(lane));
  auto record = TRY(record::Record::open(registry, lane, {.patterns = task.policy.redact}));
  Hearing hearing{lane, record, TRY(recorded_run(facts)), task.kind};
  hearing.result.attempts = TRY(earlier_attempts(lane));
  TRY(motion(hearing));
  hearing.judge();

  // What the new manifest does not say for itself stays as it was.
  const auto renewed = encode(hearing.result);
  for (const auto& [key, value] : renewed.get_ref<const Json::object_t&>()) {
    if (key != "command") facts.erase(key);
  }
  for (const auto* key : {"version", "lanekeep", "state", "ended", "owned"}) facts.erase(key);
  auto manifest = TRY(conclude(lane, record, hearing.result, facts, listener));
  return Ended{exit_status(hearing.result), std::move(manifest)};
}

Result<record::Waiver> waive_refusals(Hearing& hearing) {
  auto& result = hearing.result;
  const auto& name = hearing.lane.name;
  if (!result.findings.git_reasons.empty()) {
    return fail("git is not untouched (", result.findings.git_reasons.front(), "), so the refusals of ", name,
                " cannot be waived; see `lane show ", name, '`');
  }
  const auto tally = result.attempts.tally;
  if (tally.changes == 0) return fail("no refusal counts against ", name, ", so there is none to waive");
  result.attempts.waive();
  hearing.judge();
  if (!result.verdict.unowned.empty()) {
    return fail("refusals are not all that failed ", name, ": it does not own ",
                transfer::some_of(result.verdict.unowned), "; add --own too, or run `lane undo ", name,
                " --unowned` first");
  }
  return record::Waiver{tally.changes, tally.subcommands};
}

Result<bool> is_still_there(const registry::Lane& lane, const std::vector<evidence::Change>& changes) {
  const auto root = TRY(workspace::Workspace::of(lane)->content_root());
  Strings originals;
  for (const auto& change : changes)
    originals.push_back(change.old_path.empty() ? change.path : change.old_path);
  const auto baseline = TRY(evidence::Baseline::load_around(lane.files().baseline(), {}, originals));
  return is_as_recorded(lane, baseline, changes, root);
}

// The new patch is cut from the old, since the operator may have worked on in the files that remain.
// Returns its digest.
Result<std::string> write_patch_from(const EarlierRecord& earlier, const registry::Lane& lane,
                                     const std::vector<evidence::Change>& struck, const std::string& draft) {
  const auto source = earlier.folder.patch();
  const auto digest = TRY(sha256_of_file(source));
  if (std::ranges::count(record::all<record::Patch>(TRY(record::history_of(lane))), digest,
                         &record::Patch::digest) == 0)
    return fail(source, " is not a patch that the audit log records");
  const auto file = TRY(open_file(draft, O_WRONLY | O_CREAT | O_EXCL));
  TRY(evidence::copy_patch_without(TRY(open_file(source, O_RDONLY)).get(), struck,
                                   [&](std::string_view piece) { return write_all(file.get(), piece); }));
  if (::fsync(file.get()) != 0) return fail_errno("cannot write ", draft);
  return sha256_of_file(draft);
}

}  // namespace

Result<Ended> reopen(registry::Registry& registry, const registry::Lane& lane, const Strings& more_owned,
                     const Listener& listener, std::string& conflict, const Motion& motion) {
  constexpr auto kError = static_cast<int>(evidence::VerdictCode::kError);
  if (lane.verdict.value_or(kError) == kError && lane.state != registry::State::kRunning) {
    return fail(lane.name, " reached no verdict; `lane resume ", lane.name, " -- true` gives it one");
  }
  auto wider = lane;
  for (const auto& glob : more_owned) {
    if (std::count(wider.owned.begin(), wider.owned.end(), glob) == 0) wider.owned.push_back(glob);
  }
  auto admitted = TRY(readmit(registry, wider, BaselineChoice::kKeep, conflict));
  auto ended = record::read_manifest(lane.files()).and_then([&](Json&& manifest) {
    return hear(registry, admitted.lane, std::move(manifest), listener, motion);
  });
  if (!ended) put_back(registry, lane, admitted.lane);
  return ended;
}

Result<Ended> amend(registry::Registry& registry, const registry::Lane& lane, const Amendment& amendment,
                    const Listener& listener, std::string& conflict) {
  if (lane.state == registry::State::kCompleted)
    return fail(lane.name, " is completed, so there is nothing to amend");
  if (lane.fate == registry::Fate::kUndone)
    return fail(lane.name, " was undone, so there is nothing to amend");
  if (lane.owned.empty() && !amendment.more_owned.empty()) {
    return fail(lane.name, " is a read-only lane, which owns nothing; start a new lane with --own");
  }
  return reopen(registry, lane, amendment.more_owned, listener, conflict, [&](Hearing& hearing) -> Result<> {
    TRY(workspace::Workspace::of(lane)->check_judged());
    if (!TRY(is_still_there(lane, hearing.result.findings.changes))) {
      return fail("the work tree has changed since ", lane.name, " was judged; `lane resume ", lane.name,
                  " --adopt -- true` judges it as it is now");
    }
    const auto patch = TRY(sha256_of_file(lane.files().patch()));
    Strings terms;
    if (!amendment.more_owned.empty()) terms.push_back("own " + shell_join(amendment.more_owned));
    record::Waiver waiver;
    if (amendment.waive_refusals) {
      waiver = TRY(waive_refusals(hearing));
      terms.push_back(
          concat("waive ", count_of(waiver.count, "refusal"), ": git ", join(waiver.subcommands, ", ")));
    }
    const auto content = join(terms, "; ");
    const auto approval = TRY(registry::record(registry, {.kind = registry::ApprovalClass::kScopeChange,
                                                          .subject = lane.name,
                                                          .digest = sha256_of(patch + content),
                                                          .content = content,
                                                          .decision = registry::Decision::kYes}));
    TRY(hearing.record.audit(record::Answer{approval}));
    return amendment.waive_refusals ? hearing.record.audit(waiver) : Result<>();
  });
}

Result<> check_paths_are_free(registry::Registry& registry, const registry::Lane& lane) {
  return registry.check_holders(lane,
                                [&](const registry::Lane& holder) { return check_beside(lane, holder); });
}

Result<registry::Lane> judge_again(registry::Registry& registry, const std::string& name,
                                   const EarlierRecord& earlier, const record::Event& event,
                                   const Listener& listener) {
  auto lane = TRY(registry.find(name));
  const auto manifest = TRY(record::read_manifest(earlier.folder));
  const auto is_struck = [&](const evidence::Change& change) {
    return earlier.only_owned_by &&
           !transfer::owns_both(*earlier.only_owned_by, change.path, change.old_path);
  };
  auto struck = TRY(evidence::decode_findings(manifest)).changes;
  std::erase_if(struck, std::not_fn(is_struck));
  // A large patch takes a while, and no other lane can start during the transaction.
  const auto patch = lane.files().patch();
  const auto drafts = TRY(TempFolder::make(patch + ".draft-"));
  const auto draft = registry::LaneFolder(drafts.path()).patch();
  const auto digest = TRY(write_patch_from(earlier, lane, struck, draft));

  TRY(registry.database().transaction([&]() -> Result<> {
    if (const auto now = TRY(registry.find(name));
        now.audit_head != lane.audit_head || now.state != lane.state)
      return fail(name, " has changed meanwhile");
    TRY(check_paths_are_free(registry, lane));
    TRY(registry.make_latest(name));
    lane.fate = registry::Fate::kAsJudged;
    lane.disk.reset();
    TRY(hear(registry, lane, manifest, listener, [&](Hearing& hearing) -> Result<> {
      std::erase_if(hearing.result.findings.changes, is_struck);
      TRY(hearing.record.audit(event));
      if (::rename(draft.c_str(), patch.c_str()) != 0) return fail_errno("cannot write ", patch);
      return hearing.record.audit(record::Patch{digest});
    }));
    return {};
  }));
  return lane;
}

}  // namespace lanekeep::run
