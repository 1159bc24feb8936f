#include "guest/transfer/inventory.hpp"

#include <array>
#include <limits>

#include "common/sys/file.hpp"

namespace lanekeep::guest {
namespace {

// The file is a list of records, each ended by a NUL and told apart by its first letter.
constexpr std::string_view kInventoryVersion = "lanekeep inventory 1";
constexpr char kFileRecord = 'f', kFolderRecord = 'd', kRulesRecord = 'r';
constexpr char kScopeRecord = 's', kCaselessScopeRecord = 'S', kEarlierRecord = 'e';

constexpr std::array kUnpackedNumbers{&Unpacked::mode, &Unpacked::size, &Unpacked::inode, &Unpacked::changed,
                                      &Unpacked::digest};

std::string inventory_path(const std::string& state) { return state + "/inventory"; }

}  // namespace

void ContentDigest::add(std::string_view piece) {
  constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  value = value * kOddMultiplier + std::hash<std::string_view>{}(piece);
}

Unpacked Unpacked::from(const struct stat& status) {
  const std::uint64_t file_mode = (status.st_mode & S_IXUSR) != 0 ? 0100755 : 0100644;
  return {.mode = S_ISLNK(status.st_mode) ? 0120000 : file_mode,
          .size = static_cast<std::uint64_t>(status.st_size),
          .inode = status.st_ino,
          .changed = std::uint64_t{1'000'000'000} * status.st_ctim.tv_sec + status.st_ctim.tv_nsec};
}

Result<> Inventory::save(const std::string& state) const {
  auto text = concat(kInventoryVersion, '\0');
  for (const auto& scope : scopes) {
    text += concat(scope.letter_case == git::LetterCase::kMatters ? kScopeRecord : kCaselessScopeRecord,
                   scope.root, '\0');
    for (const auto& file : scope.files) {
      text += concat(kFolderRecord, file.folder, '\0', kRulesRecord);
      // Git reads a rule up to a NUL, and skips the rest of its line.
      for (const char c : file.text) text += c == '\0' ? std::string_view("\n#") : std::string_view(&c, 1);
      text += '\0';
    }
  }
  for (const auto& path : earlier) text += concat(kEarlierRecord, path, '\0');
  for (const auto& [path, file] : files) {
    text += kFileRecord;
    for (const auto number : kUnpackedNumbers) text += concat(file.*number, ' ');
    text += concat(path, '\0');
  }
  return write_file_atomic(inventory_path(state), text);
}

Result<Inventory> Inventory::load(const std::string& state) {
  const auto path = inventory_path(state);
  if (!path_exists(path)) return fail("nothing was unpacked with ", state, "; copy a work tree in first");
  const auto records = split(TRY(read_file(path, std::numeric_limits<std::size_t>::max())), '\0');
  if (records.empty() || records[0] != kInventoryVersion) {
    return fail(path, " was written by another version of lane-guest; pack with the one that unpacked");
  }
  Inventory inventory;
  std::string folder;
  for (const auto& record : records) {
    auto rest = std::string_view(record).substr(1);
    if (record[0] == kScopeRecord) inventory.scopes.push_back({std::string(rest), git::LetterCase::kMatters});
    if (record[0] == kCaselessScopeRecord)
      inventory.scopes.push_back({std::string(rest), git::LetterCase::kIgnored});
    if (record[0] == kEarlierRecord) inventory.earlier.emplace(rest);
    if (record[0] == kFolderRecord) folder = rest;
    if (record[0] == kRulesRecord && !inventory.scopes.empty()) {
      inventory.scopes.back().files.push_back({folder, std::string(rest)});
    }
    if (record[0] != kFileRecord) continue;
    Unpacked file;
    for (const auto number : kUnpackedNumbers) {
      const auto end = rest.find(' ');
      const auto value = parse_number(rest.substr(0, end));
      if (!value || end == std::string_view::npos) return fail(path, " is damaged");
      file.*number = *value;
      rest.remove_prefix(end + 1);
    }
    inventory.files.emplace_hint(inventory.files.end(), rest, file);
  }
  return inventory;
}

}  // namespace lanekeep::guest
