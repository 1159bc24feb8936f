#include "lane/report/turns.hpp"

#include "common/git/wildcard.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::report {
namespace {

constexpr std::size_t kMostRowsOfAKind = 20;
constexpr std::ptrdiff_t kMostDirectOnesListed = 3;

bool is_direct(const TypedCommand& command) { return !command.direct_program.empty(); }

// The line, if this is `sh -c LINE` or its like.
std::optional<std::string> shell_line(const record::Exec& exec) {
  if (!git::fits_any("sh bash dash zsh fish", name_of(exec.program))) return std::nullopt;
  bool takes_line = false;
  for (std::size_t i = 1; i < exec.argv.size(); ++i) {
    const auto& word = exec.argv[i];
    if (!word.starts_with('-')) return takes_line ? std::optional(word) : std::nullopt;
    takes_line = takes_line || (!word.starts_with("--") && contains(word, "c"));
  }
  return std::nullopt;
}

// Claude Code and Gemini CLI put lines of their own around what the model typed. A lane could do the same,
// so only the display is shortened, and what the line starts is counted all the same.
std::string without_wrapping(const std::string& line) {
  for (const auto& [before, after] :
       {std::pair<std::string_view, std::string_view>{"&& eval '", "' < /dev/null"},
        {"' EXIT\n", "\n)\n__code=$?"}}) {
    const auto start = line.find(before), end = line.rfind(after);
    if (start != std::string::npos && end != std::string::npos && start + before.size() < end)
      return "… " + line.substr(start + before.size(), end - start - before.size());
  }
  return line;
}

// A shell line stands for all that it starts. So does a program that the agent starts by itself.
class Folding {
 public:
  explicit Folding(std::vector<TurnAccount>& turns) : turns_(turns) {}

  void start_run() { places_.clear(); }

  void add(const record::Exec& exec) {
    auto above = places_.find(exec.pid);
    if (above == places_.end()) above = places_.find(exec.parent);
    const auto line = shell_line(exec);
    const auto level = above != places_.end() ? above->second.level
                       : places_.empty()      ? Level::kNone
                                              : Level::kAgent;
    if (level == Level::kLine || (level == Level::kProgram && !line)) {
      const auto place = places_[exec.pid] = above->second;
      ++turns_[place.turn].commands[place.row].programs;
      return;
    }
    auto argv = exec.argv;
    // A program can go by any name.
    if (argv.empty() || name_of(argv[0]) != name_of(exec.program))
      argv.insert(argv.begin(), exec.program + ':');
    const auto text = line ? without_wrapping(*line) : shell_join(argv);
    const bool is_agent = level == Level::kNone ||
                          (level == Level::kAgent && above != places_.end() && above->first == exec.pid);
    auto& commands = turns_.back().commands;
    if (!commands.empty() && commands.back().text == text) {
      ++commands.back().times;
      ++commands.back().programs;
    } else {
      commands.push_back({text, is_agent || line ? "" : name_of(exec.program)});
    }
    places_[exec.pid] = {turns_.size() - 1, commands.size() - 1,
                         is_agent ? Level::kAgent
                         : line   ? Level::kLine
                                  : Level::kProgram};
  }

 private:
  enum class Level { kNone, kAgent, kProgram, kLine };
  struct Place {
    std::size_t turn = 0, row = 0;
    Level level = Level::kNone;
  };

  std::vector<TurnAccount>& turns_;
  std::map<std::uint64_t, Place> places_;
};

void add_usage(record::Usage& sum, const record::Usage& more) {
  sum.input += more.input;
  sum.output += more.output;
  sum.cache_read += more.cache_read;
  sum.cache_write += more.cache_write;
  sum.is_estimate = sum.is_estimate || more.is_estimate;
}

}  // namespace

Result<std::vector<TurnAccount>> turns_of(const registry::Lane& lane,
                                          const std::vector<record::Logged>& history) {
  std::vector<TurnAccount> turns{{.time = history.empty() ? "" : history.front().time}};
  const auto numbered = [&](std::uint64_t n) {
    return std::ranges::lower_bound(turns, n, {}, &TurnAccount::n);
  };
  Folding folding(turns);
  for (const auto& [time, event] : history) {
    if (std::holds_alternative<record::Start>(event) || std::holds_alternative<record::Setup>(event))
      folding.start_run();
    if (const auto* turn = std::get_if<record::Turn>(&event)) turns.push_back({turn->n, time});
    if (const auto* exec = std::get_if<record::Exec>(&event)) folding.add(*exec);
    if (const auto* usage = std::get_if<record::Usage>(&event); usage && numbered(usage->turn) != turns.end())
      add_usage(numbered(usage->turn)->usage, *usage);
  }
  if (!path_exists(lane.files().turns())) return turns;
  const auto checkpoints = TRY(run::Checkpoints::load(lane));
  for (const auto& one : checkpoints.all()) {
    const auto turn = one.turn ? numbered(*one.turn) : turns.end();
    if (turn == turns.end()) continue;
    turn->changes = one.changes;
    turn->has_checkpoint = true;
  }
  return turns;
}

std::string summary_of(const TurnAccount& turn) {
  Strings parts;
  if (!turn.commands.empty()) parts.push_back(count_of(turn.commands.size(), "command"));
  if (turn.has_checkpoint)
    parts.push_back(
        turn.changes.empty()
            ? "no change"
            : "changed " + turn.changes[0].path +
                  (turn.changes.size() > 1 ? concat(" and ", turn.changes.size() - 1, " more") : ""));
  if (const auto& usage = turn.usage; usage.input + usage.output > 0) {
    const auto cached = usage.cache_read + usage.cache_write;
    parts.push_back(concat(usage.is_estimate ? "about " : "", count_of(usage.input, "token"), " in and ",
                           usage.output, " out", cached == 0 ? "" : concat(", besides ", cached, " cached")));
  }
  return parts.empty() ? "nothing on record" : join(parts, ", ");
}

Rows rows_of(const TurnAccount& turn) {
  Rows rows;
  const auto add = [&](const auto& items, const auto& row_for) {
    for (std::size_t i = 0; i < items.size() && i < kMostRowsOfAKind; ++i) rows.push_back(row_for(items[i]));
    if (items.size() > kMostRowsOfAKind)
      rows.push_back({{}, "and", concat(items.size() - kMostRowsOfAKind, " more"), Tone::kQuiet});
  };
  // An agent runs git and its like many times a turn, which would bury what the model typed.
  auto commands = turn.commands;
  std::map<std::string, std::uint64_t> direct;
  if (std::ranges::count_if(commands, is_direct) > kMostDirectOnesListed) {
    for (const auto& command : commands) {
      if (is_direct(command)) direct[command.direct_program] += command.times;
    }
    std::erase_if(commands, is_direct);
  }
  add(commands, [](const TypedCommand& command) {
    const auto started = command.programs - command.times;
    return Row{{},
               "ran",
               concat(command.text, command.times > 1 ? concat("  (", command.times, " times)") : "",
                      started > 0 ? concat("  (started ", count_of(started, "program"), ')') : "")};
  });
  Strings counts;
  for (const auto& [name, times] : direct)
    counts.push_back(times == 1 ? name : concat(name, " (", times, " times)"));
  if (!counts.empty()) rows.push_back({{}, "also ran", join(counts, ", "), Tone::kQuiet});
  add(turn.changes, [](const run::TurnChange& change) {
    return Row{{}, std::string(change.kind()), change.path};
  });
  return rows;
}

}  // namespace lanekeep::report
