#include "lane/record/audit.hpp"

#include <fcntl.h>

#include <algorithm>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::record {
namespace {

constexpr std::size_t kLongestLog = std::size_t{1} << 30;

// An intent is a line "VERSION WRITER HASH OFFSET SIZE ;". Without its last word, it was cut short.
constexpr std::string_view kIntentVersion = "1";
constexpr std::string_view kByRun = "run";

struct Intent {
  bool by_run = false;
  std::string hash;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

Result<std::vector<Intent>> read_intents(const std::string& path) {
  std::vector<Intent> intents;
  const auto text = read_file(path, kLongestLog);
  if (!text && text.error().code == ENOENT) return intents;
  for (const auto& line : split(TRY(text), '\n')) {
    const auto words = split(line, ' ');
    if (!line.ends_with(" ;")) continue;
    if (words.size() != 6 || words[0] != kIntentVersion)
      return fail(path, " is damaged, or was written by a newer lanekeep");
    intents.push_back({words[1] == kByRun, words[2], parse_number(words[3]).value_or(0),
                       parse_number(words[4]).value_or(0)});
  }
  return intents;
}

bool follows(std::string_view line, const ChainEnd& end) {
  return line.ends_with(concat(R"("prev":")", end.head, "\"}"));
}

// Takes into `log` what a run wrote after `end`, and fails if anything there is not lanekeep's own.
Result<> read_tail(const Chain& chain, std::string_view text, IntactLog& log) {
  const auto intents = TRY(read_intents(chain.intents));
  // Release 0.1.0 noted no intents, so for a run of its own the chain is all there is to go by.
  const bool on_trust = intents.empty() && chain.unfinished;
  const auto added = fail("something was added after line ", chain.end.length);
  auto end = chain.end;
  auto intent = intents.begin();
  Strings unsettled;
  bool announced = true;
  auto at = log.size;
  for (std::size_t newline = 0; (newline = text.find('\n', at)) != std::string_view::npos; at = newline + 1) {
    const auto line = text.substr(at, newline - at);
    if (!follows(line, end)) return added;
    end = {sha256_of(line), end.length + 1};
    unsettled.emplace_back(line);
    // A hash vouches for the lines before it too.
    const auto found =
        std::find_if(intent, intents.end(), [&](const Intent& one) { return one.hash == end.head; });
    announced = found != intents.end();
    if (announced) intent = found;
    if (!on_trust && !(announced && found->by_run)) continue;
    log.lines.insert(log.lines.end(), unsettled.begin(), unsettled.end());
    unsettled.clear();
    log.size = newline + 1;
  }
  // Part of a line is never read as an event.
  const bool cut_short = std::any_of(intent, intents.end(), [&](const Intent& one) {
    return one.offset == at && text.size() - at < one.size;
  });
  if (on_trust || (announced && (at == text.size() || cut_short))) return {};
  return added;
}

}  // namespace

Result<IntactLog> read_chain(const Chain& chain, Additions additions) {
  auto read = read_file(chain.path, kLongestLog);
  // The lane may have died before it had a log.
  if (!read && read.error().code == ENOENT && chain.end.length == 0) return IntactLog{};
  const auto text = TRY(std::move(read));
  IntactLog log;
  ChainEnd seen;
  while (seen.length < chain.end.length) {
    const auto newline = text.find('\n', log.size);
    if (newline == std::string::npos)
      return fail("it was cut: ", seen.length, " of ", chain.end.length, " lines are left");
    const auto& line = log.lines.emplace_back(text, log.size, newline - log.size);
    log.size = newline + 1;
    if (!follows(line, seen))
      return fail("it was edited at line ", std::max<std::uint64_t>(seen.length, 1), " or the next");
    seen = {sha256_of(line), seen.length + 1};
  }
  if (seen.head != chain.end.head)
    return fail("it was edited: line ", chain.end.length, " is not the one that the registry knows");
  if (log.size == text.size()) return log;
  if (const auto own = read_tail(chain, text, log); !own && additions == Additions::kRejected)
    return tl::unexpected(own.error());
  return log;
}

Result<Audit> Audit::open(const Chain& chain, Writer writer) {
  Audit audit;
  audit.writer_ = writer;
  audit.file_ = TRY(open_file(chain.path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW));
  const auto log = read_chain(chain);
  if (!log) return fail(chain.path, " cannot be trusted: ", log.error().message);
  const auto size = static_cast<off_t>(log->size);
  if (::lseek(audit.file_.get(), 0, SEEK_END) > size && ::ftruncate(audit.file_.get(), size) != 0)
    return fail_errno("cannot take an unfinished step off ", chain.path);
  audit.intents_ = TRY(open_file(chain.intents, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW));
  audit.end_ = chain.end;
  if (log->lines.size() > chain.end.length) {
    // Lines that were taken on trust would lose it with the first intent.
    audit.end_ = {sha256_of(log->lines.back()), log->lines.size()};
    TRY(audit.announce(Writer::kRun, audit.end_.head, 0, 0));
  }
  return audit;
}

// A run may write thousands of lines, and cannot wait for the disk after each.
Result<> Audit::write_through(const UniqueFd& file, std::string_view bytes) const {
  auto written = write_all(file.get(), bytes);
  if (written && writer_ == Writer::kAmendment && ::fsync(file.get()) != 0)
    written = fail_errno("cannot write");
  if (written) return {};
  return fail("cannot add to the audit log: ", written.error().message);
}

Result<> Audit::announce(Writer writer, const std::string& hash, std::size_t offset, std::size_t size) {
  return write_through(
      intents_, concat('\n', kIntentVersion, ' ', writer == Writer::kRun ? kByRun : "amendment", ' ', hash,
                       ' ', offset, ' ', size, " ;"));
}

Result<> Audit::append(const Json& event) {
  Json entry{{"version", 1}, {"seq", end_.length + 1}, {"time", timestamp()}};
  for (const auto& [key, value] : event.get_ref<const Json::object_t&>()) entry.emplace(key, Json(value));
  entry["prev"] = end_.head;
  const auto line = to_json_text(entry);
  auto hash = sha256_of(line);
  const auto size = ::lseek(file_.get(), 0, SEEK_END);
  TRY(announce(writer_, hash, size, line.size() + 1));
  if (auto written = write_through(file_, line + '\n'); !written) {
    // Half a line would break the chain for every line after it.
    [[maybe_unused]] const int cut = ::ftruncate(file_.get(), size);
    return written;
  }
  end_ = {std::move(hash), end_.length + 1};
  return {};
}

}  // namespace lanekeep::record
