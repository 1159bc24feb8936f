// lane diff
#include <fcntl.h>
#include <optional>

#include "common/host/console.hpp"
#include "common/host/table.hpp"
#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/output.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/record/record.hpp"
#include "lane/registry/registry.hpp"
#include "lane/report/lines.hpp"
#include "lane/report/patch_parts.hpp"
#include "lane/report/record_check.hpp"
#include "lane/run/turns/checkpoints.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::cli {
namespace {

// Turns a patch into text for a terminal: tabs stay, and every other control character is spelled out.
class PatchPainter {
 public:
  explicit PatchPainter(bool colour) : colour_(colour) {}

  std::string paint(const report::LinePart& part) {
    auto text = part.text;
    if (text.ends_with('\n')) text.remove_suffix(1);
    if (part.starts && text.starts_with("diff --git ")) in_header_ = true;
    if (part.starts && text.starts_with("@@ ")) in_header_ = false;
    if (part.starts) style_ = colour_ ? style_of(text) : "";
    return concat(part.starts && !style_.empty() ? concat("\033[", style_, 'm') : "",
                  printable_with_tabs(text), part.ends && !style_.empty() ? "\033[m" : "",
                  part.ends ? "\n" : "");
  }

 private:
  [[nodiscard]] std::string_view style_of(std::string_view line) const {
    if (in_header_) return "1";
    if (line.starts_with('@')) return "36";
    if (line.starts_with('+')) return "32";
    return line.starts_with('-') ? "31" : "";
  }

  bool colour_;
  bool in_header_ = false;
  std::string_view style_;
};

void print_within_quotes(std::string_view text) {
  const auto quoted = to_json_text(text);
  print(std::string_view(quoted).substr(1, quoted.size() - 2));
}

// Hands the patch to `write` in batches of whole characters, and stops early if nobody takes the output.
Result<> print_patch(const std::string& path, void (*write)(std::string_view),
                     std::optional<PatchPainter> painter = {}) {
  constexpr std::size_t kBatch = std::size_t{64} << 10;
  std::string batch;
  auto read = report::for_each_line(path, [&](const report::LinePart& part) -> Result<> {
    painter ? batch += painter->paint(part) : batch += part.text;
    if (batch.size() < kBatch) return {};
    write(std::exchange(batch, {}));
    return output_is_wanted() ? Result<>() : fail("the output has ended");
  });
  write(batch);
  return output_is_wanted() ? std::move(read) : Result<>();
}

Result<> show_patch(const std::string& path) {
  if (::isatty(STDOUT_FILENO) == 0) return print_patch(path, print);
  return print_patch(path, print, PatchPainter(console::wants_colour(STDOUT_FILENO)));
}

Result<> show_counts(const std::string& patch) {
  auto redactor = TRY(envscrub::Redactor::make({}));
  std::vector<Strings> rows;
  std::size_t added = 0, removed = 0;
  for (const auto& [path, part] : TRY(report::read_patch(patch, redactor))) {
    rows.push_back({path, concat('+', part.added), concat('-', part.removed)});
    added += part.added;
    removed += part.removed;
  }
  print(concat(format_table(rows), count_of(rows.size(), "file"), " changed, ", count_of(added, "line"),
               " added, ", removed, " removed\n"));
  return {};
}

Result<> show_as_json(const registry::Lane& lane, const std::string& patch, const Strings& withheld,
                      const Result<>& sound) {
  constexpr std::string_view kAfterPatch = "\"\n}";
  const auto manifest = TRY(record::read_manifest(lane.files()));
  const auto frame = TRY(decoding("manifest", [&] {
    return to_json_text({{"lane", lane.name},
                         {"state", to_text(lane.state)},
                         {"verdict", manifest.at("verdict")},
                         {"unverified", sound ? Json() : Json(sound.error().message)},
                         {"changes", manifest.at("changes")},
                         {"withheld", withheld},
                         {"patch_file", patch},
                         {"patch", ""}},
                        2);
  }));
  // The patch is the last field, so it can be written into its quotes as it is read.
  print(std::string_view(frame).substr(0, frame.size() - kAfterPatch.size()));
  TRY(print_patch(patch, print_within_quotes));
  print(concat(kAfterPatch, '\n'));
  return {};
}

Result<> show_turn(const registry::Lane& lane, const Arguments& arguments) {
  if (arguments.has("--json")) return fail("--turn prints a patch; for JSON, run `lane timeline --json`");
  const auto scratch = TRY(lane.files().scratch("diff"));
  const auto patch = registry::LaneFolder(scratch.path()).patch();
  const auto file = TRY(open_file(patch, O_WRONLY | O_CREAT));
  TRY(TRY(run::Checkpoints::load(lane))
          .write_patch(TRY(turn_named(arguments, "--turn")),
                       [&](std::string_view piece) { return write_all(file.get(), piece); }));
  return arguments.has("--stat") ? show_counts(patch) : show_patch(patch);
}

Result<int> run_diff(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(lane_named(arguments)));
  if (arguments.has("--stat") && arguments.has("--json")) return fail("give --stat or --json, not both");
  if (arguments.has("--turn")) return show_turn(lane, arguments).map([] { return 0; });
  if (lane.state == registry::State::kRunning && !arguments.has("--json")) {
    const auto scratch = TRY(lane.files().scratch("diff"));
    const auto so_far = registry::LaneFolder(scratch.path()).patch();
    const auto changes = TRY(workspace::Workspace::of(lane)->changes_so_far());
    TRY(TRY(evidence::Baseline::load(lane.files().baseline()))
            .write_patch(changes.findings.changes, changes.root,
                         TRY(open_file(so_far, O_WRONLY | O_CREAT)).get()));
    TRY(arguments.has("--stat") ? show_counts(so_far) : show_patch(so_far));
    console::say(lane.name + " is still running, so this is its work so far, and has not been judged",
                 Tone::kWarning);
    return 0;
  }
  if (lane.state == registry::State::kRunning) {
    return fail("lane ", lane.name, " is still running, and has no verdict yet; see `lane status ", lane.name,
                " --json`");
  }
  const auto patch = lane.files().patch();
  if (!TRY(is_present(patch))) {
    if (!lane.verdict && lane.audit_length != 0) {
      return fail("lane ", lane.name,
                  " has no diff yet, since it was cut off before its verdict; `lane resume ", lane.name,
                  " -- true` judges its work");
    }
    return fail("lane ", lane.name, " has no diff, since ", patch, " is missing; see `lane show ", lane.name,
                '`');
  }
  const auto withheld = TRY(workspace::Workspace::of(lane)->withheld());
  if (!withheld.empty()) {
    console::say("left out, since they are hidden: " + transfer::some_of(withheld), Tone::kWarning);
  }
  const auto sound = report::check_record(lane);
  TRY(arguments.has("--json")   ? show_as_json(lane, patch, withheld, sound)
      : arguments.has("--stat") ? show_counts(patch)
                                : show_patch(patch));
  // Last, where a long patch cannot push it off the screen.
  if (!sound) console::say(concat(report::kUnverified, sound.error().message), Tone::kBad);
  return 0;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Show what a lane changed, as a patch",
          .example = "lane diff last",
          .options = {kLaneOperand,
                      {"--turn", "N", "Only what changed in this turn; `lane timeline` lists them"},
                      {"--stat", "", "Only count the lines added and removed in each file"},
                      {"--json", "", "Print the verdict, the changes and the patch as JSON"}},
          .run = run_diff};
}

}  // namespace lanekeep::cli
