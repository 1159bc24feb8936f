#include "common/host/debug_log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <mutex>

#include "common/secrets/mask.hpp"
#include "common/sys/debug.hpp"
#include "common/sys/environment.hpp"
#include "common/sys/install.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::debug {
namespace {

std::mutex redactors_mutex;
std::vector<std::function<std::string(std::string_view)>> redactors;

std::string redacted(std::string text) {
  const std::lock_guard lock(redactors_mutex);
  for (const auto& redact : redactors) text = redact(text);
  return secrets::mask_credentials(text);
}

}  // namespace

Result<> start_log(const std::string& program) {
  const auto level = to_lower(trim(variable("LANEKEEP_LOG")));
  if (level.empty() || level == "off") return {};
  if (level != "debug")
    return fail("LANEKEEP_LOG is '", level.substr(0, 40), "'; set it to debug, or unset it");
  const auto logger =
      std::make_shared<spdlog::logger>(program, std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_level(spdlog::level::debug);
  logger->set_pattern("%H:%M:%S.%f %n[%P] %v");
  sink = [logger](const std::string& text) {
    const int code = errno;  // The caller may be about to report it.
    const auto line = printable(redacted(text));
    logger->log(spdlog::level::debug, spdlog::string_view_t(line));
    errno = code;
  };
  log("step", "start of release ", version());
  return {};
}

void also_redact_with(std::function<std::string(std::string_view)> redact) {
  const std::lock_guard lock(redactors_mutex);
  redactors.push_back(std::move(redact));
}

}  // namespace lanekeep::debug
