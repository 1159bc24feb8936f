#include "lane/agents/instructions.hpp"

#include <sys/stat.h>

#include <set>

#include "broker/lane_reach.hpp"
#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "envscrub/redactor.hpp"
#include "envscrub/scrub.hpp"

namespace lanekeep::agents {
namespace {

constexpr std::size_t kMostBytes = std::size_t{4} << 20;
constexpr std::size_t kMostEntries = 10'000;

class Collector {
 public:
  explicit Collector(const broker::Setting& host) : reach_(host), worktree_(host.worktree) {}

  std::optional<std::string> read(const std::string& path) {
    const auto target = target_of(path);
    struct stat status {};
    if (!target || !to_lower(*target).ends_with(".md") || ::stat(target->c_str(), &status) != 0 ||
        !S_ISREG(status.st_mode)) {
      return std::nullopt;
    }
    auto text = read_file(*target, kMostBytes - bytes_);
    if (!text) {
      left_out_.push_back(path);
      return std::nullopt;
    }
    bytes_ += text->size();
    return std::move(*text);
  }

  void copy(const std::string& from, const std::string& to, Files& files) {
    if (++entries_ == kMostEntries) left_out_.push_back(from);
    if (entries_ >= kMostEntries) return;
    if (!is_folder(from)) {
      if (auto text = read(from)) files[to] = std::move(*text);
      return;
    }
    const auto folder = target_of(from);
    if (!folder || !visited_.insert(*folder).second) return;
    const auto names = list_folder(*folder);
    if (!names) return left_out_.push_back(from);
    for (const auto& name : *names) {
      if (!name.starts_with('.') && name != "node_modules")
        copy(path_join(from, name), path_join(to, name), files);
    }
  }

  [[nodiscard]] const Strings& left_out() const { return left_out_; }

 private:
  // A link that passes through the work tree may have been pointed elsewhere by an earlier lane.
  [[nodiscard]] std::optional<std::string> target_of(const std::string& path) const {
    auto target = real_path(path);
    if (!target || (reach_.touches(path) && !is_within(*target, worktree_))) return std::nullopt;
    return std::move(*target);
  }

  broker::LaneReach reach_;
  std::string worktree_;
  std::set<std::string> visited_;
  Strings left_out_;
  std::size_t bytes_ = 0;
  std::size_t entries_ = 0;
};

}  // namespace

std::string folder_on_host(const Preset& preset, const Environment& environment) {
  for (const auto& [name, below] : preset.moved_by) {
    if (const auto moved = variable(environment, name); moved.starts_with('/'))
      return path_join(moved, below);
  }
  return concat(variable(environment, "HOME"), '/', preset.folder);
}

Result<envscrub::Redactor> redactor_for(const broker::Setting& host) {
  envscrub::RedactionRules rules{.patterns = host.redact};
  for (const auto& [name, value] : host.environment) {
    if (envscrub::rule_on(name, value, {}).secret) rules.values.push_back(value);
  }
  return envscrub::Redactor::make(rules);
}

Result<Files> instruction_files(const Preset& preset, const std::string& brief, const broker::Setting& host) {
  const auto folder = folder_on_host(preset, host.environment);
  const auto main = preset.instructions.empty() ? "" : path_join(preset.folder, preset.instructions.back());
  Collector collector(host);
  Files files;
  for (const auto& name : preset.instructions) {
    if (const auto text = collector.read(path_join(folder, name))) {
      files[main] = concat(trim(without_bom(*text)), "\n\n");
      break;
    }
  }
  Files brought;
  for (const auto& name : preset.bring)
    collector.copy(path_join(folder, name), path_join(preset.folder, name), brought);
  files.merge(brought);
  if (const auto& left_out = collector.left_out(); !left_out.empty()) {
    console::say(concat("not brought into the lane, being unreadable or past 4 MiB or ", kMostEntries,
                        " files in all: ", left_out.front(),
                        left_out.size() > 1 ? concat(" and ", left_out.size() - 1, " more") : ""),
                 Tone::kWarning);
  }
  auto redactor = TRY(redactor_for(host));
  for (auto& [path, text] : files) text = redactor.redact(text);
  if (!main.empty()) files[main] += brief;
  return files;
}

}  // namespace lanekeep::agents
