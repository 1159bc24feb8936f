#include "lane/gate/git.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/git/host_git.hpp"
#include "common/host/digest.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::gate {
namespace {

constexpr std::size_t kLongestOutput = std::size_t{2} << 30;

constexpr std::array kFixedSettings{
    "core.splitIndex=false",      // Would leave part of a temporary index in the git folder.
    "core.sparseCheckout=false",  // The candidate is the whole tree.
    "submodule.recurse=false",
};

// "lfs" for the section "filter." and the key "filter.lfs.clean".
std::set<std::string> subsections(const git::Settings& settings, std::string_view section) {
  std::set<std::string> names;
  for (const auto& [key, value] : settings) {
    const auto dot = key.rfind('.');
    if (key.starts_with(section) && dot > section.size())
      names.insert(key.substr(section.size(), dot - section.size()));
  }
  return names;
}

Result<std::string> run_to_file(Program program, const std::string& path) {
  const auto file = TRY(open_file(path, O_WRONLY | O_TRUNC | O_NOFOLLOW));
  program.streams = {-1, file.get(), STDERR_FILENO};
  if (TRY(TRY(spawn(program)).wait()) != 0) return fail("git could not write ", name_of(path));
  return std::string();
}

}  // namespace

bool Reach::covers(const std::string& path) const { return git::leads_into(path, folders); }

Result<Git> Git::open(const git::Repository& repository, Reach reach, const std::string& scratch) {
  Git git;
  git.repository_ = repository;
  git.reach_ = std::move(reach);
  git.scratch_ = scratch;
  git.program_ = TRY(git::operators_git(git.reach_.folders));
  git.program_.folder = scratch + "/empty";
  for (const auto* folder : {"/empty", "/objects/info", "/objects/pack"}) TRY(make_folders(scratch + folder));
  TRY(write_file(scratch + "/objects/info/alternates", repository.common_folder + "/objects\n"));
  TRY(git.read_settings());
  return git;
}

Result<> Git::read_settings() {
  const auto listed = TRY(items({"config", "--list", "--show-origin", "-z"}));
  for (std::size_t i = 0; i + 1 < listed.size(); i += 2) {
    const auto origin = listed[i].starts_with("file:") ? real_path(listed[i].substr(5)).value_or("") : "";
    if (!origin.empty() && !is_within(origin, repository_.common_folder) && reach_.covers(origin) &&
        reach_.is_untouched && !reach_.is_untouched(origin)) {
      return fail("git takes settings from ", origin,
                  ", which the lane may have written; read it, and commit by hand");
    }
    const auto newline = listed[i + 1].find('\n');
    auto& setting = settings_.emplace_back(git::Setting{listed[i + 1].substr(0, newline)});
    if (newline != std::string::npos) setting.value = listed[i + 1].substr(newline + 1);
    if (contains(setting.key, "=") &&
        (setting.key.starts_with("filter.") || setting.key.starts_with("hook."))) {
      return fail("git's setting ", setting.key,
                  " cannot be switched off, since its name has a '='; rename it");
    }
  }
  return {};
}

Result<Program> Git::program_for(const Strings& arguments, const Call& call) const {
  auto program = program_;
  const auto set = [&](const std::string& setting) {
    program.argv.insert(program.argv.end(), {"-c", setting});
  };
  for (const auto* setting : kFixedSettings) set(setting);
  for (const auto& hook : subsections(settings_, "hook.")) set(concat("hook.", hook, ".command=true"));
  for (const auto& driver : subsections(settings_, "filter.")) {
    const bool wanted = driver == call.filter;
    set(concat("filter.", driver, wanted ? ".required=true" : ".required=false"));
    for (const auto* step : {".clean", ".smudge", ".process"}) {
      if (wanted) TRY(check_program(concat("filter.", driver, step)));
      if (!wanted) set(concat("filter.", driver, step, '='));
    }
  }
  if (!call.tree.empty()) program.argv.insert(program.argv.end(), {"-C", call.tree});
  program.argv.insert(program.argv.end(), arguments.begin(), arguments.end());

  auto& variables = *program.environment;
  variables["GIT_DIR"] = repository_.git_folder;
  variables["GIT_WORK_TREE"] = call.tree.empty() ? program.folder : call.tree;
  variables["GIT_INDEX_FILE"] = call.index.empty() ? scratch_ + "/no-index" : call.index;
  variables["GIT_LITERAL_PATHSPECS"] = variables["GIT_NO_REPLACE_OBJECTS"] = "1";
  if (call.quarantined) variables["GIT_OBJECT_DIRECTORY"] = scratch_ + "/objects";
  return program;
}

Result<std::string> Git::output(const Strings& arguments, const Call& call) const {
  auto program = TRY(program_for(arguments, call));
  if (!call.into.empty()) return run_to_file(std::move(program), call.into);
  auto ran = TRY(capture(std::move(program), {.input = call.input, .limit = kLongestOutput}));
  if (ran.status == 0) return std::move(ran.out);
  return fail("git ", arguments.front(), " failed: ", join(split(ran.err.substr(0, 1000), '\n'), " "));
}

Result<std::string> Git::line(const Strings& arguments, const Call& call) const {
  return std::string(trim(TRY(output(arguments, call))));
}

Result<Strings> Git::items(const Strings& arguments, const Call& call) const {
  return split(TRY(output(arguments, call)), '\0');
}

std::string Git::commit_at(const std::string& revision) const {
  if (revision.starts_with('-') || revision.starts_with('^')) return {};
  return line({"rev-parse", "--quiet", "--verify", revision + "^{commit}"}).value_or("");
}

Result<> Git::keep(const std::string& commit, const std::string& parent) const {
  auto pack = TRY(output({"pack-objects", "--revs", "--stdout", "--quiet"},
                         {.input = concat(commit, '\n', parent.empty() ? "" : concat('^', parent, '\n'))}));
  TRY(output({"unpack-objects", "-q"}, {.input = std::move(pack), .quarantined = false}));
  return {};
}

Result<> Git::start_repository(const std::string& folder) const {
  // With none of the operator's settings there is no filter or hook to run.
  auto sealed = TRY(git::sealed_git(reach_.folders));
  sealed.folder = program_.folder;
  sealed.argv.insert(sealed.argv.end(), {"-C", folder});
  for (const auto* step :
       {"init --quiet --template=", "-c core.compression=0 add --all --force",
        "-c user.name=lanekeep -c user.email=gate@lanekeep.invalid -c gc.auto=0 -c maintenance.auto=false "
        "commit --quiet --allow-empty --message=Candidate"}) {
    auto program = sealed;
    for (auto& word : split(step, ' ')) program.argv.push_back(std::move(word));
    TRY(output_of(program));
  }
  TRY(make_folders(folder + "/.git/info"));
  return write_file(folder + "/.git/info/exclude",
                    read_file(repository_.common_folder + "/info/exclude").value_or(""));
}

bool Git::is_on(const std::string& key, bool otherwise) const {
  const auto last = std::find_if(settings_.rbegin(), settings_.rend(),
                                 [&](const git::Setting& setting) { return setting.key == key; });
  return last == settings_.rend() ? otherwise : git::is_true(last->value);
}

bool Git::has_filter(const std::string& driver) const {
  return subsections(settings_, "filter.").contains(driver);
}

// A relative name finds nothing, since the command starts in an empty folder.
Result<> Git::check_program(const std::string& key) const {
  const auto command = git::value_of(settings_, key).value_or("");
  bool reached =
      contains(command, "../") || std::ranges::any_of(reach_.folders, [&](const std::string& folder) {
        return contains(command, folder + '/');
      });
  const auto search_path = variable(program_.environment.value_or(Environment{}), "PATH");
  auto plain = command;
  std::erase_if(plain, [](char c) { return c == '"' || c == '\'' || c == '{' || c == '}'; });
  std::ranges::replace_if(
      plain,
      [](char c) {
        return contains("=;|&()<>`\t\n", {&c, 1});
      },
      ' ');
  for (auto word : split(plain, ' ')) {
    const auto slash = std::min(word.find('/'), word.size());
    if (word.starts_with('$')) word.replace(0, slash, variable(word.substr(1, slash - 1).c_str()));
    if (word.starts_with("~/")) word.replace(0, 1, variable("HOME"));
    if (!contains(word, "/")) word = find_program(word, search_path).value_or("");
    reached = reached || (word.starts_with('/') && reach_.covers(word));
  }
  if (!reached) return {};
  return fail(
      "git's ", key, " runs `", command,
      "`, which a lane could have changed; move that program out of the work tree, or commit by hand");
}

Result<std::string> Git::new_folder() const {
  auto folder = path_join(scratch_, random_hex(6));
  TRY(make_folders(folder));
  return folder;
}

}  // namespace lanekeep::gate
