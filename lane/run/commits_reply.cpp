#include "lane/run/commits_reply.hpp"

#include "common/sys/quote.hpp"

namespace lanekeep::run {
namespace {

constexpr std::size_t kLongestCommitsLine = std::size_t{64} << 10;
constexpr std::size_t kLongestBranchShown = 100;

bool is_commit_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

std::string_view CommitsReply::feed(std::string_view bytes) {
  for (; !in_pack_ && !bytes.empty(); bytes.remove_prefix(1)) {
    in_pack_ = bytes.front() == '\n';
    if (!in_pack_ && line_.size() < kLongestCommitsLine) line_ += bytes.front();
  }
  return bytes;
}

std::optional<std::string> CommitsReply::tip() const {
  if (!in_pack_ || !line_.starts_with('=')) return std::nullopt;
  auto tip = line_.substr(0, line_.find(' ')).substr(1);
  if (!tip.empty() && !is_commit_id(tip)) return std::nullopt;
  return tip;
}

std::vector<CommitsReply::Branch> CommitsReply::branches() const {
  std::vector<Branch> branches;
  for (const auto& word : split(line_, ' ')) {
    const auto parts = split(word, ':');
    if (parts.size() == 2 && is_commit_id(parts[0]))
      branches.push_back({parts[0], printable(parts[1].substr(0, kLongestBranchShown))});
  }
  return branches;
}

}  // namespace lanekeep::run
