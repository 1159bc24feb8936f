// libgit2 takes about 100 bytes for each line that it compares, however short the line is. This takes none.
#include <algorithm>

#include "evidence/patch/patch.hpp"

namespace lanekeep::evidence {
namespace {

constexpr int kContextLines = 3;

std::size_t start_of_line(std::string_view text, std::size_t at) {
  return at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
}

std::size_t end_of_line(std::string_view text, std::size_t at) {
  return std::min(text.find('\n', at), text.size() - 1) + 1;
}

std::string hunk_range(std::size_t lines_before, std::string_view text) {
  const auto count = count_lines(text);
  return concat(lines_before + (count == 0 ? 0 : 1), count == 1 ? "" : concat(',', count));
}

Result<> write_marked(char mark, std::string_view text, const Sink& sink) {
  constexpr std::size_t kBatch = std::size_t{64} << 10;
  std::string batch;
  for (std::size_t at = 0; at < text.size();) {
    if (at == 0 || text[at - 1] == '\n') batch += mark;
    const auto piece = text.substr(at, kBatch);
    const auto length = end_of_line(piece, 0);
    batch += piece.substr(0, length);
    at += length;
    if (batch.size() >= kBatch) TRY(sink(std::exchange(batch, {})));
  }
  if (!text.empty() && !text.ends_with('\n')) batch += "\n\\ No newline at end of file\n";
  return sink(batch);
}

}  // namespace

std::size_t count_lines(std::string_view text) {
  return std::ranges::count(text, '\n') + (text.empty() || text.ends_with('\n') ? 0 : 1);
}

Result<> write_one_hunk(std::string_view before, std::string_view after, const Sink& sink) {
  // The whole lines that both start with, and those of the rest that both end with.
  const auto head = start_of_line(before, std::ranges::mismatch(before, after).in1 - before.begin());
  auto removed = before.substr(head);
  auto added = after.substr(head);
  const std::size_t same =
      std::mismatch(removed.rbegin(), removed.rend(), added.rbegin(), added.rend()).first - removed.rbegin();
  auto tail = removed.substr(removed.size() - same);
  const auto starts_a_line = [&](std::string_view text) {
    return same == text.size() || text[text.size() - same - 1] == '\n';
  };
  if (!tail.empty() && !(starts_a_line(removed) && starts_a_line(added)))
    tail.remove_prefix(end_of_line(tail, 0));
  removed.remove_suffix(tail.size());
  added.remove_suffix(tail.size());

  std::size_t first = head;
  std::size_t last = 0;
  for (int line = 0; line < kContextLines; ++line) {
    if (first > 0) first = start_of_line(before, first - 1);
    if (last < tail.size()) last = end_of_line(tail, last);
  }
  const auto skipped = count_lines(before.substr(0, first));
  const auto context = head - first + last;
  TRY(sink(concat("@@ -", hunk_range(skipped, before.substr(first, removed.size() + context)), " +",
                  hunk_range(skipped, after.substr(first, added.size() + context)), " @@\n")));
  TRY(write_marked(' ', before.substr(first, head - first), sink));
  TRY(write_marked('-', removed, sink));
  TRY(write_marked('+', added, sink));
  return write_marked(' ', tail.substr(0, last), sink);
}

}  // namespace lanekeep::evidence
