#include "common/git/host_git.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "common/git/real_git.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::git {
namespace {

enum class Effect {
  kReads,      // It neither changes a ref or an index, nor converts a file: no hook or filter applies.
  kWrites,     // It may do either.
  kStartsGit,  // That, and before git 2.44 it starts another git, which inherits our settings.
};

struct Subcommands {
  std::string_view names;
  Effect effect;
};

// None of these starts a pager, an editor, a merge driver or a credential helper. A diff driver runs only for
// a patch, which no call asks for.
constexpr auto kSubcommands = std::to_array<Subcommands>({
    {"check-attr config diff-tree for-each-ref log ls-tree merge-base rev-list rev-parse var version",
     Effect::kReads},
    // `cat-file --filters` and `symbolic-ref` with a target count as writing: see `effect_of`.
    {"cat-file symbolic-ref", Effect::kReads},
    {"commit-tree index-pack init merge-file pack-objects stripspace unpack-objects", Effect::kReads},
    {"add branch checkout-index hash-object ls-files read-tree status update-index update-ref write-tree",
     Effect::kWrites},
    {"worktree", Effect::kStartsGit},
});

Result<Effect> effect_of(const Strings& arguments) {
  const auto& name = arguments.at(0);
  const auto* row =
      std::ranges::find_if(kSubcommands, [&](const Subcommands& some) { return fits_any(some.names, name); });
  if (row == kSubcommands.end())
    return fail("git ", name, " is not among the calls that are safe on the host");
  const auto is_operand = [](const std::string& word) { return !word.starts_with('-'); };
  const bool writes = (name == "cat-file" && std::ranges::count(arguments, "--filters") > 0) ||
                      (name == "symbolic-ref" && std::ranges::count_if(arguments, is_operand) > 2);
  return writes ? Effect::kWrites : row->effect;
}

constexpr std::array kSettingsThatRunNothing{
    "core.hooksPath=/dev/null",  // Plumbing has hooks too: reference-transaction, post-index-change.
    "core.fsmonitor=false",      // Names a program.
    "log.showSignature=false",   // Starts the signing program.
    "submodule.recurse=false",   // Starts git under a submodule's own settings.
};

// These would aim git at another repository, or change what a path means.
constexpr std::array kRedirectingVariables{"GIT_DIR",
                                           "GIT_WORK_TREE",
                                           "GIT_INDEX_FILE",
                                           "GIT_COMMON_DIR",
                                           "GIT_NAMESPACE",
                                           "GIT_OBJECT_DIRECTORY",
                                           "GIT_CONFIG",
                                           "GIT_ATTR_SOURCE",
                                           "GIT_GLOB_PATHSPECS",
                                           "GIT_ICASE_PATHSPECS",
                                           "GIT_NOGLOB_PATHSPECS"};

constexpr const char* kSystemPath = "/usr/bin:/bin";

// An activated virtual environment or node_modules/.bin puts a lane's files on PATH and its like.
Environment out_of_reach(Environment environment, const Strings& writable) {
  for (auto entry = environment.begin(); entry != environment.end();) {
    auto parts = split(entry->second, ':');
    const auto dropped = std::erase_if(parts, [&](const std::string& part) {
      return part.starts_with('/') ? leads_into(part, writable) : entry->first == "PATH";
    });
    if (dropped > 0 || entry->first == "PATH") entry->second = join(parts, ":");
    entry = dropped > 0 && parts.empty() ? environment.erase(entry) : std::next(entry);
  }
  return environment;
}

Environment environment_for(HostGit::Obeys obeys, const Strings& writable) {
  Environment environment{{"PATH", concat(variable("PATH"), ':', kSystemPath)},
                          {"LC_ALL", "C"},
                          {"GIT_CONFIG_GLOBAL", "/dev/null"},
                          {"GIT_CONFIG_NOSYSTEM", "1"}};
  if (obeys == HostGit::Obeys::kOperator) environment = current_environment();
  environment = out_of_reach(std::move(environment), writable);
  for (const auto* name : kRedirectingVariables) environment.erase(name);
  environment["GIT_OPTIONAL_LOCKS"] = "0";
  // A partial clone fetches a missing object through a program that its config names. The second stops that
  // in a git too old for the first.
  environment["GIT_NO_LAZY_FETCH"] = "1";
  environment["GIT_ALLOW_PROTOCOL"] = "";
  return environment;
}

// Git's own program has its helpers beside it. A script, or a version manager's stand-in, has not.
bool is_wrapper(const std::string& git) {
  const auto found = find_real_git({}, git);
  return !found || found->script ||
         !path_exists(parent_of(real_path(git).value_or(git)) + "/git-upload-pack");
}

// Since git 2.54 a hook can be a setting, which core.hooksPath does not stop.
Result<Strings> switched_off(const Settings& settings, const Trusted& trusted) {
  Strings off;
  for (const std::string section : {"hook", "filter"}) {
    for (const auto& name : subsections(settings, section)) {
      const auto key = concat(section, '.', name);
      if (contains(name, "="))
        return fail("git's setting ", key, " cannot be switched off, since its name has a '='; rename it");
      if (section == "hook") {
        off.push_back(key + ".enabled=false");
      } else if (name == trusted.filter) {
        off.push_back(key + ".required=true");
      } else {
        off.insert(off.end(),
                   {key + ".required=false", key + ".clean=", key + ".smudge=", key + ".process="});
      }
    }
  }
  return off;
}

}  // namespace

bool leads_into(const std::string& path, const Strings& folders) {
  const auto target = resolve_path(path).value_or(path);
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return is_within(path, folder) || is_within(target, folder);
  });
}

Result<std::string> find_git_outside(const Strings& writable, const Environment& environment,
                                     Scripts scripts) {
  Strings candidates{variable(environment, "LANEKEEP_REAL_GIT"), variable(environment, "LANEWARD_REAL_GIT")};
  for (const auto& folder : split(concat(variable(environment, "PATH"), ':', kSystemPath), ':')) {
    candidates.push_back(folder + "/git");
  }
  const Environment passed{{kWrappersVariable, variable(environment, kWrappersVariable)}};
  for (const auto& candidate : candidates) {
    if (!candidate.starts_with('/')) continue;
    const auto found = find_real_git(passed, candidate);
    if (!found || (found->script && scripts == Scripts::kPassedOver)) continue;
    if (!leads_into(candidate, writable) && !leads_into(parent_of(candidate), writable)) return candidate;
  }
  return fail(
      "there is no real git on PATH outside the work tree; install it, as with `apt-get install git`");
}

std::set<std::string> subsections(const Settings& settings, std::string_view section) {
  const auto lead = concat(section, '.');
  std::set<std::string> names;
  for (const auto& [key, value] : settings) {
    const auto dot = key.rfind('.');
    if (key.starts_with(lead) && dot >= lead.size()) names.insert(key.substr(lead.size(), dot - lead.size()));
  }
  return names;
}

Result<HostGit> HostGit::open(std::string git_folder, const Strings& writable, Obeys obeys) {
  HostGit git;
  git.path_ = TRY(find_git_outside(writable, current_environment()));
  git.git_folder_ = std::move(git_folder);
  git.environment_ = environment_for(obeys, writable);
  git.is_wrapper_ = is_wrapper(git.path_);
  return git;
}

Result<Program> HostGit::program(const HostCall& call) const {
  const auto effect = TRY(effect_of(call.arguments));
  const bool trusts = !call.trusted.filter.empty() || call.trusted.signer;
  auto settings = call.settings;  // First, since the last value of a key counts.
  settings.insert(settings.end(), kSettingsThatRunNothing.begin(), kSettingsThatRunNothing.end());
  if (effect != Effect::kReads) {
    for (auto& off : TRY(switched_off(TRY(listing())->settings, call.trusted)))
      settings.push_back(std::move(off));
  }

  Program program{.argv = {path_, "--no-pager"},
                  .environment = call.variables,
                  .folder = call.work_tree.empty() ? "/" : call.work_tree,
                  .childless = !trusts && !is_wrapper_ && effect != Effect::kStartsGit};
  for (const auto& setting : settings) program.argv.insert(program.argv.end(), {"-c", setting});
  program.argv.insert(program.argv.end(), call.arguments.begin(), call.arguments.end());
  // Git is never left to find the repository, since a lane can rewrite `.git`. That also spares the check on
  // the folder's owner, which guards against these same programs.
  auto& variables = *program.environment;
  variables["GIT_DIR"] = git_folder_;
  if (!call.work_tree.empty()) variables["GIT_WORK_TREE"] = call.work_tree;
  variables.insert(environment_.begin(), environment_.end());
  return program;
}

Result<std::string> HostGit::output(const HostCall& call, std::string_view input) const {
  return output_of(TRY(program(call)), {.input = input, .limit = std::numeric_limits<std::size_t>::max()});
}

Result<const HostGit::Listing*> HostGit::listing() const {
  if (listing_) return &*listing_;
  const auto items = split(TRY(output({{"config", "--list", "--show-origin", "-z"}})), '\0');
  Listing listing;
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i].starts_with("file:")) listing.files.insert(items[i].substr(5));
    const auto newline = items[i + 1].find('\n');
    auto& setting = listing.settings.emplace_back(Setting{items[i + 1].substr(0, newline)});
    if (newline != std::string::npos) setting.value = items[i + 1].substr(newline + 1);
  }
  return &listing_.emplace(std::move(listing));
}

}  // namespace lanekeep::git
