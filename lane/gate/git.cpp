#include "lane/gate/git.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "common/host/digest.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::gate {
namespace {

constexpr std::size_t kLongestOutput = std::size_t{2} << 30;

constexpr std::array kFixedSettings{
    "core.splitIndex=false",      // Would leave part of a temporary index in the git folder.
    "core.sparseCheckout=false",  // The candidate is the whole tree.
};

constexpr std::array kSigningPrograms{"gpg.program", "gpg.openpgp.program", "gpg.x509.program",
                                      "gpg.ssh.program", "gpg.ssh.defaultkeycommand"};

Result<std::string> run_to_file(Program program, const std::string& path) {
  const auto file = TRY(open_file(path, O_WRONLY | O_TRUNC | O_NOFOLLOW));
  program.streams = {-1, file.get(), STDERR_FILENO};
  if (TRY(TRY(spawn(program)).wait()) != 0) return fail("git could not write ", name_of(path));
  return std::string();
}

}  // namespace

bool Reach::covers(const std::string& path) const { return git::leads_into(path, folders); }

Result<Git> Git::open(const git::Repository& repository, Reach reach, const std::string& scratch) {
  auto host = TRY(git::HostGit::open(repository.git_folder, reach.folders, git::HostGit::Obeys::kOperator));
  Git git(repository, std::move(reach), scratch, std::move(host));
  for (const auto* folder : {"/empty", "/objects/info", "/objects/pack"}) TRY(make_folders(scratch + folder));
  TRY(write_file(scratch + "/objects/info/alternates", repository.common_folder + "/objects\n"));
  TRY(git.read_settings());
  return git;
}

Result<> Git::read_settings() {
  const auto* listing = TRY(host_.listing());
  for (const auto& file : listing->files) {
    const auto origin = TRY(real_path(file));
    if (!is_within(origin, repository_.common_folder) && reach_.covers(origin) && reach_.is_untouched &&
        !reach_.is_untouched(origin)) {
      return fail("git takes settings from ", origin,
                  ", which the lane may have written; read it, and commit by hand");
    }
  }
  settings_ = listing->settings;
  return {};
}

Result<Program> Git::program_for(const Strings& arguments, const Call& call) const {
  for (const auto* step : {".clean", ".smudge", ".process"}) {
    if (!call.filter.empty()) TRY(check_program(concat("filter.", call.filter, step)));
  }
  for (const auto* key : kSigningPrograms) {
    if (call.signs) TRY(check_program(key));
  }
  Environment variables{{"GIT_INDEX_FILE", call.index.empty() ? scratch_ + "/no-index" : call.index},
                        {"GIT_LITERAL_PATHSPECS", "1"},
                        {"GIT_NO_REPLACE_OBJECTS", "1"}};
  if (call.quarantined) variables["GIT_OBJECT_DIRECTORY"] = scratch_ + "/objects";
  return host_.program({.arguments = arguments,
                        .settings = {kFixedSettings.begin(), kFixedSettings.end()},
                        .work_tree = call.tree.empty() ? scratch_ + "/empty" : call.tree,
                        .variables = std::move(variables),
                        .trusted = {call.filter, call.signs}});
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
  const auto own =
      TRY(git::HostGit::open(folder + "/.git", reach_.folders, git::HostGit::Obeys::kRepository));
  const auto run = [&](const Strings& arguments) -> Result<std::string> {
    const Strings settings{"core.compression=0", "user.name=lanekeep", "user.email=gate@lanekeep.invalid"};
    return std::string(trim(TRY(own.output({arguments, settings, folder}))));
  };
  TRY(run({"init", "--quiet", "--template="}));
  TRY(run({"add", "--all", "--force"}));
  TRY(run({"update-ref", "HEAD", TRY(run({"commit-tree", "-m", "Candidate", TRY(run({"write-tree"}))}))}));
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
  return git::subsections(settings_, "filter").contains(driver);
}

// A relative name finds nothing, since the command starts in an empty folder.
Result<> Git::check_program(const std::string& key) const {
  const auto command = git::value_of(settings_, key).value_or("");
  bool reached =
      contains(command, "../") || std::ranges::any_of(reach_.folders, [&](const std::string& folder) {
        return contains(command, folder + '/');
      });
  const auto search_path = host_.search_path();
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
