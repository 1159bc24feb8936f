#include "lane/workspace/transfer/undone.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>
#include <limits>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/files.hpp"
#include "lane/workspace/transfer/end_state.hpp"
#include "lane/workspace/transfer/flush.hpp"

namespace lanekeep::transfer {
namespace {

// `step` is the version, then records of a name, a space and a value, each ended by a NUL.
constexpr std::string_view kStepVersion = "lanekeep undo step 1";
constexpr std::string_view kDraftEnding = ".draft", kUnrecordedEnding = ".unrecorded";

// Each field once, for both directions.
void step_fields(auto& step, const auto& field) {
  field("log-length", step.log_length);
  field("runs-and-commits", step.runs_and_commits);
  field("state", step.state);
  field("fate", step.fate);
  field("note", step.note);
  field("owned", step.owned);
  field("only-unowned", step.only_unowned);
  field("only-landed", step.only_landed);
  field("in-worktree", step.in_worktree);
  field("kept-patch", step.kept_patch);
  field("path", step.paths);
  field("left-alone", step.left_alone);
  field("folder-before", step.folders_before);
  field("folder-made", step.folders_made);
  field("access-before", step.access_before);
  field("access-after", step.access_after);
  field("only-copy", step.only_copies);
}

std::string value_text(const std::string& value) { return value; }
std::string value_text(std::uint64_t value) { return concat(value); }
std::string value_text(const PathAccess& value) { return value.text(); }
std::string value_text(const UndonePath& value) {
  return concat(static_cast<int>(value.kind), '/', value.mark_before, '/', value.mark_after, '/', value.path);
}

template <typename Value>
void write_record(std::string& text, std::string_view name, const Value& value) {
  text += concat(name, ' ', value_text(value), '\0');
}
template <typename Value>
void write_record(std::string& text, std::string_view name, const std::vector<Value>& values) {
  for (const auto& value : values) write_record(text, name, value);
}

void read_value(std::string_view text, std::string& value) { value = text; }
void read_value(std::string_view text, std::uint64_t& value) { value = parse_number(text).value_or(0); }
void read_value(std::string_view text, bool& value) { value = text == "1"; }
void read_value(std::string_view text, PathAccess& value) { value = PathAccess::from(text); }
void read_value(std::string_view text, UndonePath& value) {
  value.kind = static_cast<UndonePath::Kind>(parse_number(evidence::take_until(text, '/')).value_or(0));
  value.mark_before = evidence::take_until(text, '/');
  value.mark_after = evidence::take_until(text, '/');
  value.path = text;
}
template <typename Value>
void read_value(std::string_view text, std::vector<Value>& values) {
  read_value(text, values.emplace_back());
}

Result<UndoStep> load_step(const std::string& folder) {
  const auto file = folder + "/step";
  const auto records = split(TRY(read_file(file, std::numeric_limits<std::size_t>::max())), '\0');
  UndoStep step{.folder = folder};
  for (std::string_view record : records) {
    const auto name = evidence::take_until(record, ' ');
    step_fields(step, [&](std::string_view field, auto& value) {
      if (field == name) read_value(record, value);
    });
  }
  if (records.empty() || records[0] != kStepVersion || step.access_before.size() != step.access_after.size())
    return fail(file, " is damaged, or was written by a newer lanekeep; use that version");
  return step;
}

std::uint64_t number_in_name(const std::string& folder) {
  const auto name = name_of(folder);
  return parse_number(name.substr(0, name.find('.'))).value_or(0);
}

// The batches or steps in `folder`, oldest first.
Result<Strings> numbered_in(const std::string& folder) {
  auto names = list_folder(folder);
  if (!names && names.error().code == ENOENT) return Strings{};
  Strings paths;
  for (const auto& name : TRY(std::move(names))) {
    if (number_in_name(name) > 0) paths.push_back(path_join(folder, name));
  }
  std::ranges::sort(paths, {}, number_in_name);
  return paths;
}

Result<std::string> next_name_in(const std::string& folder) {
  const auto taken = TRY(numbered_in(folder));
  return concat(folder, '/', taken.empty() ? 1 : number_in_name(taken.back()) + 1);
}

Result<> flush_folder(const std::string& folder) { return flush(TRY(Tree::open(folder)), {""}); }

}  // namespace

bool UndoStep::is_recorded() const { return !folder.ends_with(kUnrecordedEnding); }
bool UndoBatch::is_redone() const { return folder.ends_with(kUnrecordedEnding); }

Result<> UndoStep::save() const {
  auto text = concat(kStepVersion, '\0');
  step_fields(*this, [&](std::string_view name, const auto& value) { write_record(text, name, value); });
  TRY(write_file(folder + "/step", text));
  return flush(TRY(Tree::open(folder)), {"", "step"});
}

std::string name_at(const std::string& folder, Progress progress) {
  return concat(parent_of(folder), '/', number_in_name(folder),
                progress == Progress::kDraft        ? kDraftEnding
                : progress == Progress::kUnrecorded ? kUnrecordedEnding
                                                    : "");
}

Result<> advance(std::string& folder, Progress progress) {
  auto next = name_at(folder, progress);
  if (::rename(folder.c_str(), next.c_str()) != 0) return fail_errno("cannot write ", next);
  folder = std::move(next);
  return flush_folder(parent_of(folder));
}

Result<UndoneWork> UndoneWork::lock(const registry::LaneFolder& lane) {
  auto fd = TRY(open_file(lane.root(), O_RDONLY | O_DIRECTORY));
  if (::flock(fd.get(), LOCK_EX) != 0) return fail_errno("cannot lock ", lane.root());
  return UndoneWork(lane.undone(), std::move(fd));
}

Result<> UndoneWork::remove_drafts() const {
  for (const auto& batch : TRY(numbered_in(folder_))) {
    bool has_steps = false;
    for (const auto& step : batch.ends_with(kDraftEnding) ? Strings{} : TRY(numbered_in(batch))) {
      if (step.ends_with(kDraftEnding)) {
        TRY(remove_tree(step));
      } else {
        has_steps = true;
      }
    }
    if (!has_steps) TRY(remove_tree(batch));
  }
  return {};
}

Result<std::optional<UndoBatch>> UndoneWork::latest() const {
  const auto batches = TRY(numbered_in(folder_));
  if (batches.empty()) return std::nullopt;
  UndoBatch batch{.folder = batches.back()};
  for (const auto& step : TRY(numbered_in(batch.folder))) batch.steps.push_back(TRY(load_step(step)));
  if (batch.steps.empty()) return fail(batch.folder, " is empty; remove it");
  return batch;
}

Result<std::string> UndoneWork::new_draft(const std::optional<UndoBatch>& batch) const {
  const auto above = batch ? batch->folder : TRY(next_name_in(folder_));
  auto draft = name_at(TRY(next_name_in(above)), Progress::kDraft);
  TRY(make_folders(draft));
  for (const auto& folder : {above, folder_, parent_of(folder_)}) TRY(flush_folder(folder));
  return draft;
}

Result<UnpatchedWork> unpatched_work(const registry::LaneFolder& lane) {
  UnpatchedWork work;
  for (const auto& left : EndState::load(lane).value_or(EndState{}).paths) {
    if (left.ignored && left.old_mode != 0) work.overwritten.push_back(left.path);
  }
  for (const auto& batch : TRY(numbered_in(lane.undone()))) {
    if (batch != name_at(batch, Progress::kRecorded)) continue;
    for (const auto& folder : TRY(numbered_in(batch))) {
      // A whole draft counts, since its journal may be waiting to be settled.
      auto loaded = load_step(folder);
      if (!loaded && folder.ends_with(kDraftEnding)) continue;
      const auto step = TRY(std::move(loaded));
      for (const auto& copy : step.only_copies) {
        if (auto path = path_join(folder, copy); path_exists(path))
          work.only_copies.push_back(std::move(path));
      }
      for (const auto& undone : step.paths) {
        if (undone.kind == UndonePath::Kind::kIgnored) work.ignored.push_back(undone.path);
      }
    }
  }
  return work;
}

}  // namespace lanekeep::transfer
