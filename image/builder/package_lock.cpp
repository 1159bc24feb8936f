#include "image/builder/package_lock.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "image/builder/digest.hpp"

namespace lanekeep::image {
namespace {

constexpr std::string_view kLockHeader = "lanekeep-lock";
constexpr std::uint64_t kLockVersion = 1;

bool is_made_of(std::string_view text, std::string_view marks) {
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text[0])) != 0 &&
         std::ranges::all_of(text, [&](char c) {
           return std::isalnum(static_cast<unsigned char>(c)) != 0 || marks.find(c) != std::string_view::npos;
         });
}

}  // namespace

bool is_package_name(std::string_view name) { return is_made_of(name, "+-.") && name == to_lower(name); }

Result<PackageLock> parse_lock(std::string_view text) {
  PackageLock lock;
  for (auto line : split(without_bom(text), '\n')) {
    std::ranges::replace(line, '\t', ' ');
    const auto words = split(trim(line.substr(0, line.find('#'))), ' ');
    if (words.empty()) continue;
    const auto name = to_lower(words[0]);
    if (name == kLockHeader && words.size() == 2) {
      if (parse_number(words[1]) == kLockVersion) continue;
      return fail("it is of version ", words[1], ", and this lane reads version ", kLockVersion);
    }
    if (words.size() != 3 || !is_package_name(name) || !is_made_of(words[1], "+-.:~") ||
        !is_digest(to_lower(words[2]))) {
      return fail("'", trim(line).substr(0, 100), "' is not of the form NAME VERSION sha256:DIGEST");
    }
    const Pin pin{words[1], to_lower(words[2])};
    if (lock.emplace(name, pin).first->second != pin) return fail("it locks ", name, " in two ways");
  }
  if (lock.empty()) return fail("it names no package");
  return lock;
}

Result<PackageLock> read_lock(const std::string& path) {
  auto lock = parse_lock(TRY(read_file(path, std::size_t{8} << 20)));
  if (!lock) return fail("cannot use the lock file ", path, ": ", lock.error().message);
  return lock;
}

std::string format_lock(const PackageLock& lock) {
  auto text = concat("# Written by `lane image build`; `--locked` holds a build to it.\n", kLockHeader, ' ',
                     kLockVersion, '\n');
  for (const auto& [name, pin] : lock) text += concat(name, ' ', pin.version, ' ', pin.digest, '\n');
  return text;
}

Strings drift(const PackageLock& locked, const PackageLock& found) {
  Strings differences;
  for (const auto& [name, pin] : locked) {
    const auto other = found.find(name);
    if (other == found.end()) {
      differences.push_back(concat(name, " is locked but not installed"));
    } else if (other->second.version != pin.version) {
      differences.push_back(concat(name, " is ", other->second.version, ", not ", pin.version));
    } else if (other->second.digest != pin.digest) {
      differences.push_back(concat(name, ' ', pin.version, " has another digest"));
    }
  }
  for (const auto& entry : found) {
    if (!locked.contains(entry.first)) differences.push_back(concat(entry.first, " is not locked"));
  }
  return differences;
}

std::string apt_pins(const PackageLock& lock) {
  std::string text;
  for (const auto& [name, pin] : lock) {
    text += concat("Package: ", name, "\nPin: version ", pin.version, "\nPin-Priority: 1001\n\n");
  }
  return text;
}

}  // namespace lanekeep::image
