#include "common/wire/lane_card.hpp"

#include <array>

#include "common/sys/environment.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::wire {
namespace {

// The card is these fields in this order, each ended by NUL. It lives only as long as its lane.
constexpr std::array kCardFields{&LaneCard::real_git,       &LaneCard::worktree,    &LaneCard::git_folder,
                                 &LaneCard::common_folder,  &LaneCard::home,        &LaneCard::temp,
                                 &LaneCard::refusal_socket, &LaneCard::broker_port, &LaneCard::other_temps,
                                 &LaneCard::git_helpers,    &LaneCard::private_git};

}  // namespace

std::string encode(const LaneCard& card) {
  std::string bytes;
  for (const auto field : kCardFields) bytes += card.*field + '\0';
  return bytes;
}

std::optional<LaneCard> read_lane_card() {
  auto path = path_join(kToolsFolder, kCardName);
  if (!path_exists(path)) {
    const auto folder = variable(kToolsVariable);
    if (folder.empty()) return std::nullopt;
    path = path_join(folder, kCardName);
  }
  const auto bytes = read_file(path).value_or("");
  LaneCard card;
  std::size_t start = 0;
  for (const auto field : kCardFields) {
    const auto end = bytes.find('\0', start);
    if (end == std::string::npos) return std::nullopt;
    card.*field = bytes.substr(start, end - start);
    start = end + 1;
  }
  return card;
}

}  // namespace lanekeep::wire
