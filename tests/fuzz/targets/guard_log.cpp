// The input is a guard log. It also serves as the arguments of a refusal that is logged.
#include "evidence/guard_log.hpp"

#include "common/sys/file.hpp"
#include "common/wire/json.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::guard_log {
namespace {

evidence::RefusalTally tally_of(std::string_view log) {
  static const auto path = scratch_folder() + "/log";
  sure(write_file(path, log));
  return sure(evidence::read_guard_log(path));
}

void check_logging(std::string_view input) {
  wire::Refusal refusal{.kind = "mutate", .subcommand = std::string(input), .folder = std::string(input)};
  while (!input.empty()) refusal.argv.push_back(take_field(input));
  // Enough copies that the longer inputs have to be cut.
  if (!refusal.argv.empty()) refusal.argv.insert(refusal.argv.end(), 16, refusal.argv.back());
  const auto line = wire::encode(refusal);
  REQUIRE(line.size() <= wire::kLongestRefusal && line.find('\n') == line.size() - 1);
  const auto read = sure(wire::decode_refusal(line));
  REQUIRE(!read.read_intent && !read.elsewhere && read.kind == refusal.kind, line);
  if (!contains(line, "\\ufffd") && !contains(line, "argv_cut")) {
    REQUIRE(read.argv == refusal.argv, line);
  }
}

void check(std::string_view input) {
  check_logging(input);

  const auto tally = tally_of(input);
  std::uint64_t lines = 0;
  std::uint64_t excused = 0;
  for (const auto& line : split(input, '\n')) {
    const auto text = trim(without_bom(line));
    if (text.empty()) continue;
    ++lines;
    if (!contains(text, "true")) continue;
    const auto json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    const auto says = [&](const char* key) { return json.contains(key) && json[key] == true; };
    if (says("read_intent") || says("elsewhere")) ++excused;
  }
  REQUIRE(tally.changes + tally.reads + tally.elsewhere == lines);
  REQUIRE(tally.reads + tally.elsewhere <= excused);

  // Nothing that a lane wrote earlier hides the next refusal, even where it left a line open.
  const auto commit = wire::encode({.argv = {"commit"}});
  REQUIRE(tally_of(concat(input, commit)).changes > 0);

  const auto verdict = evidence::judge({}, tally, {.kind = evidence::LaneKind::kWriteOrNothing});
  REQUIRE((verdict.code == evidence::VerdictCode::kPass) == (tally.changes == 0));
  REQUIRE(printable(verdict.summary) == verdict.summary);
}

Strings seeds() {
  return {wire::encode({.argv = {"commit", "-m", "é\n"}, .kind = "mutate", .subcommand = "commit"}),
          wire::encode({.argv = {"add", "-n"}, .read_intent = true}) +
              wire::encode({.argv = {"init"}, .elsewhere = true}),
          "\xEF\xBB\xBF{\"argv\":[\"-C\",\"x\",\"\\u001b[2J\"]}\r\n\r\n",
          "{\"argv\":[],\"read_intent\":1}\n[[{}]]\nnot JSON", "{\"argv\":[],\"read_intent\":true}\0"s};
}

const Registration kTarget{
    "guard_log",
    {check, seeds, R"("argv":[ "read_intent": "elsewhere": "subcommand": true false null \u0000 1e999)"}};

}  // namespace
}  // namespace lanekeep::fuzz::guard_log
