// The input is what a lane answers when it is asked for the commits of its private git, or one commit object.
// The pack between the two is read by git, as a fetch would read it.
#include <algorithm>

#include "lane/gate/commit_text.hpp"
#include "lane/run/commits_reply.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::commits {
namespace {

bool consists_of(std::string_view text, std::string_view bytes) {
  return text.find_first_not_of(bytes) == std::string_view::npos;
}

// An id becomes an argument of git's, and a line of its input.
bool is_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) && consists_of(text, "0123456789abcdef");
}

bool is_harmless(std::string_view text) {
  return std::ranges::none_of(
      text, [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7F; });
}

void check_reply(std::string_view input) {
  run::CommitsReply whole, cut;
  const auto end = input.find('\n');
  const auto pack = whole.feed(input);
  REQUIRE(pack == (end == std::string_view::npos ? "" : input.substr(end + 1)));
  std::string joined;
  for (const auto piece : pieces_of(input, 9)) joined += cut.feed(piece);
  REQUIRE(joined == pack && cut.tip() == whole.tip() && cut.branches().size() == whole.branches().size());

  if (const auto tip = whole.tip()) {
    REQUIRE(end != std::string_view::npos && (tip->empty() || is_id(*tip)) && input.starts_with('=' + *tip));
  }
  for (const auto& [id, name] : whole.branches())
    REQUIRE(is_id(id) && !name.empty() && is_harmless(name), name);
}

void check_object(std::string_view input) {
  const auto gap = std::min(input.find("\n\n"), input.size());
  const auto message = gate::plain_message(input.substr(gap));
  REQUIRE(message.ends_with('\n') && !trim(message).empty());
  for (const auto& line : split(message, '\n')) {
    REQUIRE(is_harmless(line), line);
    // Git allows blanks between a trailer's key and its colon.
    const auto key = to_lower(trim(std::string_view(line).substr(0, line.find(':'))));
    REQUIRE(!contains(line, ":") || (key != "lane-run" && key != "lane-patch"), line);
  }

  const auto date = gate::author_date_in(input.substr(0, gap));
  if (date.empty()) return;
  const auto words = split(date, ' ');
  REQUIRE(words.size() == 2 && words[0].starts_with('@') && consists_of(words[0].substr(1), "0123456789"),
          date);
  REQUIRE(words[1].size() == 5 && consists_of(words[1].substr(0, 1), "+-") &&
              consists_of(words[1].substr(1), "0123456789"),
          date);
}

void check(std::string_view input) {
  check_reply(input);
  check_object(input);
}

Strings seeds() {
  const std::string id(40, 'a');
  const auto header = concat("tree ", id, "\nauthor A <a@lane.test> 1700000000 +0100\n\n");
  return {concat('=', id, ' ', id, ":topic ", std::string(64, 'b'), ":\x1B[2J\nPACK\0\0\0\2\n"s), "=\n",
          "=--all\n", header + "Subject\r\n\n\tBody \x1B]0;x\a\n\nLane-Run: other\n",
          header + "  Lane-Run: other\n\nLANE-PATCH : sha256:0\n"};
}

const Registration kTarget{"commits", {check, seeds, "author Lane-Run Lane-Patch : = +0000 -9999 PACK"}};

}  // namespace
}  // namespace lanekeep::fuzz::commits
