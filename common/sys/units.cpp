#include "common/sys/units.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace lanekeep {
namespace {

struct Unit {
  std::string_view symbol;
  std::string_view spellings;  // Lower case, each between spaces.
  std::uint64_t factor;
};

// Largest first. The empty spelling is a number alone.
constexpr std::array kTimeUnits{
    Unit{"d", " d day days ", 86'400'000},
    Unit{"h", " h hr hrs hour hours ", 3'600'000},
    Unit{"m", " m min mins minute minutes ", 60'000},
    Unit{"s", "  s sec secs second seconds ", 1'000},
    Unit{"ms", " ms ", 1},
};
constexpr std::array kSizeUnits{
    Unit{"TiB", " t tb ti tib ", 1ULL << 40}, Unit{"GiB", " g gb gi gib ", 1ULL << 30},
    Unit{"MiB", " m mb mi mib ", 1ULL << 20}, Unit{"KiB", " k kb ki kib ", 1ULL << 10},
    Unit{"B", "  b byte bytes ", 1},
};

std::string_view take(std::string_view& text, std::string_view characters) {
  const auto taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

// A sum of terms such as "1h 30m", up to `most`.
std::optional<std::uint64_t> parse_quantity(std::string_view written, std::span<const Unit> units,
                                            double most) {
  const auto lower = to_lower(trim(written));
  std::string_view text = lower;
  double total = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    const auto whole = parse_number(take(text, "0123456789"));
    if (!whole) return std::nullopt;
    auto amount = static_cast<double>(*whole);
    if (text.starts_with('.')) {
      text.remove_prefix(1);
      double place = 1;
      for (const char digit : take(text, "0123456789")) amount += (digit - '0') * (place /= 10);
    }
    take(text, " ");
    const auto spelling = take(text, "abcdefghijklmnopqrstuvwxyz");
    take(text, " ");
    if (spelling.empty() && (!first || !text.empty())) return std::nullopt;
    const auto unit = std::ranges::find_if(units, [&](const Unit& candidate) {
      return contains(candidate.spellings, concat(' ', spelling, ' '));
    });
    if (unit == units.end()) return std::nullopt;
    total += amount * static_cast<double>(unit->factor);
  }
  if (total > most) return std::nullopt;
  return static_cast<std::uint64_t>(__builtin_round(total));
}

std::string format_quantity(std::uint64_t amount, std::span<const Unit> units, std::string_view gap) {
  const auto unit = *std::find_if(units.begin(), units.end() - 1,
                                  [&](const Unit& candidate) { return amount >= candidate.factor; });
  const auto tenths = amount % unit.factor * 10 / unit.factor;
  return concat(amount / unit.factor, tenths == 0 ? "" : concat('.', tenths), gap, unit.symbol);
}

std::string padded(long long number, std::size_t width) {
  auto digits = std::to_string(number);
  return digits.insert(0, width - std::min(width, digits.size()), '0');
}

}  // namespace

Result<std::chrono::milliseconds> parse_duration(std::string_view text) {
  const auto milliseconds = parse_quantity(text, kTimeUnits, 86'400'000.0 * 36'500);
  if (!milliseconds) return fail("'", text, "' is not a length of time; write it like 90s, 60m or 2h");
  return std::chrono::milliseconds(*milliseconds);
}

std::string format_duration(std::chrono::milliseconds duration) {
  return format_quantity(duration.count(), kTimeUnits, "");
}

Result<std::uint64_t> parse_size(std::string_view text) {
  const auto bytes = parse_quantity(text, kSizeUnits, 0x1p60);
  if (!bytes) return fail("'", text, "' is not a size; write it like 512MiB or 8GiB");
  return *bytes;
}

std::string format_size(std::uint64_t bytes) { return format_quantity(bytes, kSizeUnits, " "); }

std::string timestamp(std::chrono::system_clock::time_point when) {
  // The calendar types, unlike gmtime, read no time zone file.
  const auto day = std::chrono::floor<std::chrono::days>(when);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss time(std::chrono::floor<std::chrono::milliseconds>(when - day));
  return concat(padded(static_cast<int>(date.year()), 4), '-', padded(static_cast<unsigned>(date.month()), 2),
                '-', padded(static_cast<unsigned>(date.day()), 2), 'T', padded(time.hours().count(), 2), ':',
                padded(time.minutes().count(), 2), ':', padded(time.seconds().count(), 2), '.',
                padded(time.subseconds().count(), 3), 'Z');
}

}  // namespace lanekeep
