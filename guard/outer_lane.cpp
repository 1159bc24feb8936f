#include "guard/outer_lane.hpp"

#include "common/sys/file.hpp"

namespace lanekeep::guard {
namespace {

// Fields end with NUL and start with a letter that says what they are. The first is the version.
constexpr std::string_view kOuterLaneVersion = "v1";

template <typename Enum>
char digit_of(Enum value) {
  return static_cast<char>('0' + static_cast<int>(value));
}

}  // namespace

std::string encode(const OuterLane& lane) {
  auto bytes = concat(kOuterLaneVersion, '\0', 'p', digit_of(lane.profile), '\0');
  for (const auto& path : lane.writable) bytes += concat('w', path, '\0');
  for (const auto& row : lane.contract)
    bytes += concat('c', digit_of(row.status), row.name, ' ', row.detail, '\0');
  return bytes;
}

Result<std::optional<OuterLane>> find_outer_lane() {
  if (!path_exists(kOuterLaneFile)) return std::nullopt;
  const auto fields = split(TRY(read_file(kOuterLaneFile)), '\0');
  if (fields.empty() || fields.front() != kOuterLaneVersion) {
    return fail("this lane was made by another version of lanekeep; use the lane-guard that came with it");
  }
  OuterLane lane;
  for (const auto& field : fields) {
    if (field.size() < 2) continue;
    if (field[0] == 'p') lane.profile = static_cast<wire::Profile>(field[1] - '0');
    if (field[0] == 'w') lane.writable.push_back(field.substr(1));
    if (const auto space = field.find(' '); field[0] == 'c' && space != std::string::npos) {
      lane.contract.push_back({.name = field.substr(2, space - 2),
                               .status = static_cast<wire::Status>(field[1] - '0'),
                               .detail = field.substr(space + 1)});
    }
  }
  return lane;
}

}  // namespace lanekeep::guard
