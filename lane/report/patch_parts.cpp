#include "lane/report/patch_parts.hpp"

#include <algorithm>
#include <array>

#include "common/sys/quote.hpp"
#include "lane/report/lines.hpp"

namespace lanekeep::report {
namespace {

constexpr std::string_view kFileStart = "diff --git ";

// Git puts a name with unusual bytes in double quotes, with C's escapes.
std::string unquoted(std::string_view name) {
  if (!name.starts_with('"') || name.size() < 2) return std::string(name);
  name = name.substr(1, name.size() - 2);
  constexpr std::string_view kLetters = "abtnvfr";
  std::string path;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] != '\\' || ++at == name.size()) {
      path += name[std::min(at, name.size() - 1)];
    } else if (name[at] >= '0' && name[at] <= '3' && at + 2 < name.size()) {
      path += static_cast<char>((name[at] - '0') * 64 + (name[at + 1] - '0') * 8 + (name[at + 2] - '0'));
      at += 2;
    } else {
      const auto letter = kLetters.find(name[at]);
      path += letter == std::string_view::npos ? name[at] : static_cast<char>('\a' + letter);
    }
  }
  return path;
}

// Unless the file is renamed both names are the same, so the second is the line's second half, spaces and
// all.
std::string second_name(std::string_view names) {
  return unquoted(names.substr(std::min(names.size(), names.size() / 2 + 1))).erase(0, 2);
}

bool is_header_noise(std::string_view line) {
  constexpr std::array kStarts{
      "index ", "--- ", "+++ ", "similarity ", "rename ", "deleted file mode", "new file mode 100644"};
  return std::ranges::any_of(kStarts, [&](const char* start) { return line.starts_with(start); });
}

class PatchReader {
 public:
  explicit PatchReader(envscrub::Redactor& redactor) : redactor_(redactor) {}

  void take(const LinePart& line) {
    if (line.starts) showing_ = start_line(line.text.substr(0, line.text.find('\n')));
    if (showing_) show(line.text);
  }

  PatchParts finish() {
    end_part();
    return std::move(parts_);
  }

 private:
  enum class Within { kHeader, kHunks, kBinary };

  // Returns whether the line is one to show.
  bool start_line(std::string_view line) {
    constexpr std::string_view kRenamed = "rename to ";
    // No line of a file's content can look like this, since each has a mark before it.
    if (line.starts_with(kFileStart)) {
      end_part();
      path_ = second_name(line.substr(kFileStart.size()));
      within_ = Within::kHeader;
      return false;
    }
    if (within_ == Within::kBinary) return false;
    if (line.starts_with("@@ ")) within_ = Within::kHunks;
    if (within_ == Within::kHunks) {
      part_.added += line.starts_with('+') ? 1 : 0;
      part_.removed += line.starts_with('-') ? 1 : 0;
      return true;
    }
    if (line.starts_with(kRenamed)) path_ = unquoted(line.substr(kRenamed.size()));
    if (line != "GIT binary patch") return !is_header_noise(line);
    within_ = Within::kBinary;
    show("binary content\n");
    return false;
  }

  [[nodiscard]] bool is_full() const { return lines_ >= kMostDiffLines || bytes_ >= kMostDiffBytes; }

  // Lines are cut only after they are redacted, since half a secret would not be recognised.
  void show(std::string_view text) {
    constexpr std::size_t kBatch = std::size_t{64} << 10;
    if (is_full()) {
      part_.is_cut = true;
    } else if (unredacted_.append(text).size() >= kBatch) {
      std::string redacted;
      redactor_.feed(std::exchange(unredacted_, {}), redacted);
      keep(redacted);
    }
  }

  void keep(std::string_view text) {
    while (!text.empty() && !is_full()) {
      const auto piece = text.substr(0, text.find('\n'));
      line_ += piece.substr(0, kLongestDiffLine - line_.size());
      line_length_ += piece.size();
      if (piece.size() == text.size()) return;
      text.remove_prefix(piece.size() + 1);
      end_line();
    }
    if (!text.empty()) part_.is_cut = true;
  }

  void end_line() {
    if (line_length_ == 0) return;
    const auto more = std::exchange(line_length_, 0) - line_.size();
    const auto shown = concat(printable_with_tabs(std::exchange(line_, {})),
                              more > 0 ? concat(" [", more, " more bytes]") : "", '\n');
    part_.diff += shown;
    bytes_ += shown.size();
    ++lines_;
  }

  void end_part() {
    std::string redacted;
    redactor_.feed(std::exchange(unredacted_, {}), redacted);
    redactor_.finish(redacted);
    keep(redacted);
    end_line();
    // A change of type is a deletion and then an addition, each with its own header.
    const auto part = std::exchange(part_, {});
    if (path_.empty()) return;
    auto& whole = parts_[path_];
    whole.added += part.added;
    whole.removed += part.removed;
    whole.diff += part.diff;
    whole.is_cut = part.is_cut;
  }

  envscrub::Redactor& redactor_;
  PatchParts parts_;
  std::size_t lines_ = 0;
  std::size_t bytes_ = 0;

  std::string path_;
  PatchPart part_;
  Within within_ = Within::kHeader;
  bool showing_ = false;
  std::string unredacted_;
  std::string line_;  // The start of the redacted line that has yet to end.
  std::size_t line_length_ = 0;
};

}  // namespace

Result<PatchParts> read_patch(const std::string& path, envscrub::Redactor& redactor) {
  PatchReader reader(redactor);
  const auto read = for_each_line(path, [&](const LinePart& line) {
    reader.take(line);
    return Result<>();
  });
  auto parts = reader.finish();
  return read.map([&] { return std::move(parts); });
}

}  // namespace lanekeep::report
