#include "lane/record/audit.hpp"

#include <fcntl.h>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::record {
namespace {

bool follows(std::string_view line, const ChainEnd& end) {
  return line.ends_with(concat(R"("prev":")", end.head, "\"}"));
}

}  // namespace

Result<Audit> Audit::open(const std::string& path, ChainEnd end) {
  auto file = TRY(open_file(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW));
  const auto text = TRY(read_all(file.get(), SIZE_MAX - 1));
  const auto whole = text.rfind('\n') + 1;
  if (whole < text.size() && ::ftruncate(file.get(), static_cast<off_t>(whole)) != 0) {
    return fail_errno("cannot take half a line off ", path);
  }
  const auto lines = split(std::string_view(text).substr(0, whole), '\n');
  while (end.length < lines.size() && follows(lines[end.length], end))
    end = {sha256_of(lines[end.length]), end.length + 1};
  return Audit(std::move(file), std::move(end));
}

Result<> Audit::append(const Json& event) {
  Json entry{{"version", 1}, {"seq", end_.length + 1}, {"time", timestamp()}};
  for (const auto& [key, value] : event.get_ref<const Json::object_t&>()) entry.emplace(key, Json(value));
  entry["prev"] = end_.head;
  const auto line = to_json_text(entry);
  const auto size = ::lseek(file_.get(), 0, SEEK_END);
  if (auto written = write_all(file_.get(), line + '\n'); !written) {
    // Half a line would break the chain for every line after it.
    [[maybe_unused]] const int cut = ::ftruncate(file_.get(), size);
    return fail("cannot add to the audit log: ", written.error().message);
  }
  end_ = {sha256_of(line), end_.length + 1};
  return {};
}

Result<> verify_audit(std::string_view text, const ChainEnd& end, Tail tail) {
  ChainEnd seen;
  while (seen.length < end.length) {
    const auto newline = text.find('\n');
    if (newline == std::string_view::npos)
      return fail("it was cut: ", seen.length, " of ", end.length, " lines are left");
    const auto line = text.substr(0, newline);
    text.remove_prefix(newline + 1);
    if (!follows(line, seen)) {
      return fail("it was edited at line ", std::max<std::uint64_t>(seen.length, 1), " or the next");
    }
    seen = {sha256_of(line), seen.length + 1};
  }
  if (seen.head != end.head)
    return fail("it was edited: line ", end.length, " is not the one that the registry knows");
  if (!text.empty() && tail == Tail::kNone) return fail("something was added after line ", end.length);
  return {};
}

}  // namespace lanekeep::record
