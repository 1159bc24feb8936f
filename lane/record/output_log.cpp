#include "lane/record/output_log.hpp"

#include <fcntl.h>

#include "common/sys/file.hpp"
#include "common/sys/units.hpp"

namespace lanekeep::record {
namespace {

// The end is redacted together with this much of what came before it, so that a secret across the cut is
// seen whole.
constexpr std::size_t kRunUp = std::size_t{128} << 10;

}  // namespace

Result<OutputLog> OutputLog::open(const std::string& path, envscrub::RedactionRules rules, Caps caps) {
  return OutputLog(TRY(open_file(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW)), std::move(rules), caps);
}

void OutputLog::add(std::uint32_t stream, std::string_view bytes) {
  seen_ += bytes.size();
  if (health_) health_ = store(stream, bytes);
}

Result<> OutputLog::store(std::uint32_t number, std::string_view bytes) {
  if (!streams_.contains(number)) streams_.emplace(number, Stream{TRY(envscrub::Redactor::make(rules_))});
  auto& stream = streams_.at(number);
  if (stored_ < caps_.start) {
    std::string redacted;
    stream.redactor.feed(bytes, redacted);
    stored_ += redacted.size();
    return write_all(file_.get(), redacted);
  }
  if (stream.latest.size() >= caps_.end + kRunUp) {
    if (!stream.earlier.empty()) {
      // What the redactor holds back may be half a secret, whose other half is now gone.
      std::string dropped;
      stream.redactor.finish(dropped);
      stream.cut = true;
    }
    std::swap(stream.earlier, stream.latest);
    stream.latest.clear();
  }
  stream.latest += bytes;
  return {};
}

Result<> OutputLog::store_end(Stream& stream) {
  std::string_view raw = stream.earlier.append(stream.latest);
  std::string redacted;
  if (stream.cut) {
    const auto skipped = raw.size() - caps_.end;
    stream.redactor.feed(raw.substr(0, skipped), redacted);
    raw.remove_prefix(skipped);
    redacted = concat("\n[lane: the middle of ", format_size(seen_), " of output is left out here]\n");
  }
  stream.redactor.feed(raw, redacted);
  stream.redactor.finish(redacted);
  return write_all(file_.get(), redacted);
}

Result<> OutputLog::finish() {
  for (auto& [number, stream] : streams_) {
    if (health_) health_ = store_end(stream);
  }
  streams_.clear();
  if (!health_) return fail("output.log is incomplete: ", health_.error().message);
  return {};
}

}  // namespace lanekeep::record
