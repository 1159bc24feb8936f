#include <fcntl.h>

#include <array>
#include <limits>

#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/registry/registry.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::cli {
namespace {

// Turns a patch into text for a terminal: tabs stay, and every other control character is spelled out.
class PatchPainter {
 public:
  explicit PatchPainter(bool colour) : colour_(colour) {}

  std::string paint(std::string_view line) {
    if (line.starts_with("diff --git ")) in_header_ = true;
    if (line.starts_with("@@ ")) in_header_ = false;
    const auto text = printable_with_tabs(line);
    const auto style = style_of(line);
    return colour_ && !style.empty() ? concat("\033[", style, 'm', text, "\033[m\n") : text + '\n';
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
};

Result<> show_patch(const std::string& path) {
  const auto file = TRY(open_file(path, O_RDONLY));
  const bool terminal = ::isatty(STDOUT_FILENO) != 0;
  PatchPainter painter(console::wants_colour(STDOUT_FILENO));
  std::array<char, std::size_t{64} << 10> buffer;
  std::string line;
  for (;;) {
    const auto count = ::read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return fail_errno("cannot read ", path);
    if (count == 0) return write_all(STDOUT_FILENO, line.empty() ? "" : painter.paint(line));
    const std::string_view bytes(buffer.data(), count);
    std::string painted;
    for (const char c : terminal ? bytes : "") {
      if (c == '\n') {
        painted += painter.paint(std::exchange(line, {}));
      } else {
        line += c;
      }
    }
    TRY(write_all(STDOUT_FILENO, terminal ? painted : bytes));
  }
}

Result<std::string> diff_as_json(const registry::Lane& lane, const std::string& patch,
                                 const Strings& withheld) {
  constexpr auto kAnyLength = std::numeric_limits<std::size_t>::max();
  const auto manifest = TRY(parse_json(TRY(read_file(lane.run_folder + "/manifest.json", kAnyLength))));
  const auto text = TRY(read_file(patch, kAnyLength));
  return decoding("manifest", [&] {
    const Json report{{"lane", lane.name},
                      {"state", to_text(lane.state)},
                      {"verdict", manifest.at("verdict")},
                      {"changes", manifest.at("changes")},
                      {"withheld", withheld},
                      {"patch_file", patch},
                      {"patch", text}};
    return to_json_text(report, 2) + '\n';
  });
}

Result<int> run_diff(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(arguments.get("LANE")));
  if (lane.state == registry::State::kRunning) {
    return fail("lane ", lane.name, " is still running; its diff is made when it ends");
  }
  const auto patch = lane.run_folder + "/changes.patch";
  if (!path_exists(patch)) {
    return fail("lane ", lane.name, " has no diff, since ", patch, " is missing; see `lane show ", lane.name,
                '`');
  }
  const auto result = registry.folder_of(lane.name) + "/result";
  const auto withheld = path_exists(result) ? TRY(transfer::withheld_paths(result)) : Strings{};
  if (!withheld.empty()) {
    console::say("left out, since they are hidden: " + transfer::some_of(withheld), console::Tone::kWarning);
  }
  const auto shown = arguments.has("--json")
                         ? write_all(STDOUT_FILENO, TRY(diff_as_json(lane, patch, withheld)))
                         : show_patch(patch);
  // A reader that has seen enough, such as `head`, is no failure.
  if (!shown && shown.error().code != EPIPE) return tl::unexpected(shown.error());
  return 0;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Show what a lane changed, as a patch",
          .example = "lane diff last",
          .options = {kLaneOperand, {"--json", "", "Print the verdict, the changes and the patch as JSON"}},
          .run = run_diff};
}

}  // namespace lanekeep::cli
