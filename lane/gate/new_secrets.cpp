#include "lane/gate/new_secrets.hpp"

#include <fcntl.h>

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"

namespace lanekeep::gate {
namespace {

constexpr std::uint64_t kScannedAtOnce = std::uint64_t{64} << 10;
// Any beyond these count as new.
constexpr std::size_t kMostEarlierSecrets = 100'000;
constexpr std::string_view kShapeless = "a secret from your environment, or one that the policy redacts";

Result<std::string> bytes_at(int fd, std::uint64_t offset, std::uint64_t most) {
  std::string bytes(std::min(most, kScannedAtOnce), '\0');
  const auto count = ::pread(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (count < 0) return fail_errno("cannot read the gate's copy of a file");
  bytes.resize(count);
  return bytes;
}

// Folds the bytes from `begin` to `end` into `value`, a piece at a time.
template <typename Value, typename Step>
Result<Value> fold_range(int fd, std::uint64_t begin, std::uint64_t end, Value value, const Step& step) {
  for (; begin < end; begin += kScannedAtOnce) value = step(value, TRY(bytes_at(fd, begin, end - begin)));
  return value;
}

}  // namespace

Result<SecretFinder> SecretFinder::make(const Strings& values, const Strings& patterns) {
  SecretFinder finder(values);
  for (const auto& pattern : patterns)
    finder.patterns_.push_back(TRY(envscrub::PatternScanner::make(pattern)));
  return finder;
}

Result<> SecretFinder::scan(const std::string& file, const Visitor& visit) const {
  const auto fd = TRY(open_file(file, O_RDONLY | O_NOFOLLOW));
  secrets::ShapeScanner shapes;
  auto values = values_;  // Copies, since `visit` may scan another file.
  auto patterns = patterns_;
  // A secret may come in several spans, so each scanner's latest is held until one comes that does not touch
  // it.
  std::vector<secrets::Span> spans, held(2 + patterns.size());
  bool wanted = true;
  const auto hand_over = [&](const secrets::Span& span) -> Result<> {
    if (span.begin == span.end || !wanted) return {};
    const auto chained = [](const std::string& so_far, const std::string& piece) {
      return sha256_of(so_far + piece);
    };
    wanted = TRY(visit(span, TRY(fold_range(fd.get(), span.begin, span.end, std::string(), chained))));
    return {};
  };

  std::string bytes;
  std::uint64_t base = 0;
  for (bool last = false; !last && wanted;) {
    const auto piece = TRY(bytes_at(fd.get(), base + bytes.size(), kScannedAtOnce));
    last = piece.empty();
    bytes += piece;
    const secrets::Window window{bytes, base, last};
    auto decided = window.end();
    for (std::size_t i = 0; i < held.size(); ++i) {
      spans.clear();
      decided = std::min(decided, i == 0   ? shapes.scan(window, spans)
                                  : i == 1 ? values.scan(window, spans)
                                           : patterns[i - 2].scan(window, spans));
      for (auto span : spans) {
        if (i > 0) span.name = kShapeless;
        if (held[i].begin == held[i].end || span.begin > held[i].end) {
          TRY(hand_over(std::exchange(held[i], span)));
        } else {
          held[i] = {std::min(held[i].begin, span.begin), std::max(held[i].end, span.end), held[i].name};
        }
      }
    }
    if (decided > base + secrets::kLookBehind) {
      bytes.erase(0, decided - secrets::kLookBehind - base);
      base = decided - secrets::kLookBehind;
    }
  }
  for (const auto& span : held) TRY(hand_over(span));
  return {};
}

Result<std::string> SecretFinder::first_new(const std::string& file,
                                            const std::function<Result<std::string>()>& earlier) const {
  std::optional<std::unordered_set<std::string>> known;
  std::optional<secrets::Span> found;
  TRY(scan(file, [&](const secrets::Span& span, const std::string& digest) -> Result<bool> {
    if (!known) {
      auto& digests = known.emplace();
      TRY(scan(TRY(earlier()), [&](const secrets::Span&, const std::string& old) {
        digests.insert(old);
        return digests.size() < kMostEarlierSecrets;
      }));
    }
    if (!known->contains(digest)) found = span;
    return !found;
  }));
  if (!found) return std::string();
  const auto fd = TRY(open_file(file, O_RDONLY | O_NOFOLLOW));
  const auto counted = [](std::int64_t lines, const std::string& piece) {
    return lines + std::ranges::count(piece, '\n');
  };
  return concat(':', TRY(fold_range(fd.get(), 0, found->begin, std::int64_t{1}, counted)), " holds ",
                found->name);
}

}  // namespace lanekeep::gate
