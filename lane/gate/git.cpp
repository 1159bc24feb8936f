#include "lane/gate/git.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>

#include <arpa/inet.h>
#include <unistd.h>
#include "common/host/digest.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/transfer/git_copy.hpp"

namespace lanekeep::gate {
namespace {

constexpr std::size_t kLongestOutput = std::size_t{2} << 30;

constexpr std::array kFixedSettings{
    "core.splitIndex=false",      // Would leave part of a temporary index in the git folder.
    "core.sparseCheckout=false",  // The candidate is the whole tree.
};

// Git then streams a large file that it need not convert, and maps only a part of a pack at a time.
constexpr std::array kSettingsThatBoundMemory{"core.bigFileThreshold=4m", "core.packedGitWindowSize=4m",
                                              "core.packedGitLimit=16m", "core.deltaBaseCacheLimit=16m"};

constexpr std::array kSigningPrograms{"gpg.program", "gpg.openpgp.program", "gpg.x509.program",
                                      "gpg.ssh.program", "gpg.ssh.defaultkeycommand"};

tl::unexpected<Error> failure_of(const Strings& arguments, const Captured& ran) {
  const auto said =
      ran.err.empty() ? concat("exit status ", ran.status) : join(split(ran.err.substr(0, 1000), '\n'), " ");
  return tl::unexpected(Error{concat("git ", arguments.front(), " failed: ", said),
                              ran.status == 128 + SIGKILL ? ECANCELED : 0});
}

Result<Captured> run_with_files(Program program, const Call& call) {
  const auto input = TRY(open_file(call.from.empty() ? "/dev/null" : call.from, O_RDONLY));
  const auto output = TRY(open_file(call.into, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW));
  auto errors = TRY(make_pipe());
  program.streams = {input.get(), output.get(), errors.write.get()};
  auto child = TRY(spawn(program));
  errors.write.reset();
  auto said = TRY(read_all(errors.read.get()));
  return Captured{.status = TRY(child.wait()), .err = std::move(said)};
}

Result<std::uint32_t> objects_in_pack(const std::string& path) {
  std::array<std::uint32_t, 3> header{};  // A mark, the version and the count.
  if (::read(TRY(open_file(path, O_RDONLY)).get(), header.data(), sizeof header) != sizeof header)
    return fail("cannot read the start of ", path);
  return ntohl(header[2]);
}

// An `includeIf "gitdir:..."` also fits the path by which the operator came to the work tree, symlinks and
// all.
std::string git_folder_as_typed(const git::Repository& repository, const Reach& reach) {
  const auto here = variable("PWD");
  const bool usable = here.starts_with('/') && repository.git_folder == repository.worktree + "/.git" &&
                      real_path(here) == repository.worktree && current_folder() == repository.worktree &&
                      !reach.covers(parent_of(here));
  return usable ? here + "/.git" : repository.git_folder;
}

}  // namespace

bool Reach::covers(const std::string& path) const { return git::leads_into(path, folders); }

Result<Git> Git::open(const git::Repository& repository, Reach reach, const std::string& scratch) {
  auto host = TRY(git::HostGit::open(git_folder_as_typed(repository, reach), reach.folders,
                                     git::HostGit::Obeys::kOperator));
  Git git(repository, std::move(reach), scratch, std::move(host));
  for (const auto* folder : {"/empty", "/objects/info", "/objects/pack"}) TRY(make_folders(scratch + folder));
  TRY(write_file(scratch + "/objects/info/alternates", repository.common_folder + "/objects\n"));
  TRY(git.read_settings());
  return git;
}

Result<> Git::read_settings() {
  const auto* listing = TRY(host_.listing());
  for (const auto& file : listing->files) TRY(check_untouched(file, "git takes settings from "));
  settings_ = listing->settings;
  // The last is the one that switches hooks off, and not the operator's.
  const auto own =
      std::ranges::find(settings_.rbegin(), settings_.rend(), "core.hookspath", &git::Setting::key);
  if (own != settings_.rend()) settings_.erase(std::prev(own.base()));
  overrides_.assign(kFixedSettings.begin(), kFixedSettings.end());
  overrides_.insert(overrides_.end(), kSettingsThatBoundMemory.begin(), kSettingsThatBoundMemory.end());
  // A relative path would be looked for in the folder that stands in for the work tree.
  if (const auto file = TRY(path_setting("core.attributesfile")); !file.empty())
    overrides_.push_back("core.attributesFile=" + file);
  return {};
}

Result<> Git::check_untouched(const std::string& path, std::string_view role) const {
  if (!reach_.is_untouched || !path.starts_with('/')) return {};
  // The lane may have changed the file, or a symlink that leads to it. Where a path leads nowhere, git reads
  // nothing, but the lane may be why.
  const auto resolved = [](const std::string& one) { return resolve_path(one).value_or(one); };
  for (const auto& place : {resolved(path), path_join(resolved(parent_of(path)), name_of(path))}) {
    const auto is_above = [&](const std::string& folder) { return is_within(place, folder); };
    if (is_above(repository_.common_folder) || std::ranges::none_of(reach_.folders, is_above)) continue;
    if (!TRY(reach_.is_untouched(place)))
      return fail(role, place, ", which the lane may have written; read it, and commit by hand");
  }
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
  if (call.reads_lanes_objects) variables["GIT_ALLOC_LIMIT"] = "512m";
  if (!call.author_date.empty()) variables["GIT_AUTHOR_DATE"] = call.author_date;
  auto settings = overrides_;
  settings.insert(settings.end(), call.settings.begin(), call.settings.end());
  return host_.program({.arguments = arguments,
                        .settings = std::move(settings),
                        .work_tree = call.tree.empty() ? scratch_ + "/empty" : call.tree,
                        .variables = std::move(variables),
                        .trusted = {call.filter, call.signs}});
}

Result<std::string> Git::output(const Strings& arguments, const Call& call) const {
  auto program = TRY(program_for(arguments, call));
  const auto options = call.reads_lanes_objects
                           ? CaptureOptions{call.input, std::chrono::seconds(60), call.limit}
                           : CaptureOptions{.input = call.input, .limit = kLongestOutput};
  auto ran = TRY(call.into.empty() ? capture(std::move(program), options)
                                   : run_with_files(std::move(program), call));
  if (ran.status != 0) return failure_of(arguments, ran);
  return std::move(ran.out);
}

Result<std::optional<std::string>> Git::answer(const Strings& arguments, const Call& call) const {
  const auto ran = TRY(capture(TRY(program_for(arguments, call)), {.input = call.input}));
  if (ran.status == 1) return std::nullopt;
  if (ran.status != 0) return failure_of(arguments, ran);
  return std::string(trim(ran.out));
}

Result<std::string> Git::line(const Strings& arguments, const Call& call) const {
  return std::string(trim(TRY(output(arguments, call))));
}

Result<Strings> Git::items(const Strings& arguments, const Call& call) const {
  return split(TRY(output(arguments, call)), '\0');
}

Result<std::string> Git::commit_at(const std::string& revision) const {
  if (revision.starts_with('-') || revision.starts_with('^')) return std::string();
  if (auto id = TRY(answer({"rev-parse", "--quiet", "--verify", revision + "^{commit}"})))
    return std::move(*id);
  // Git gives the same answer for a branch whose commit it cannot read.
  if (revision != "HEAD" && !revision.starts_with("refs/heads/")) return std::string();
  if (const auto id = TRY(answer({"rev-parse", "--quiet", "--verify", revision})))
    return fail(revision, " is at ", *id, ", which git cannot read as a commit; see `git fsck`");
  return std::string();
}

Result<std::string> Git::checked_out_ref() const {
  return TRY(answer({"symbolic-ref", "--quiet", "HEAD"})).value_or("HEAD");
}

Result<bool> Git::holds(const std::string& revision, const std::string& commit) const {
  const auto tip = TRY(commit_at(revision));
  if (tip.empty() || TRY(commit_at(commit)).empty()) return false;
  return tip == commit || TRY(answer({"merge-base", "--is-ancestor", commit, tip})).has_value();
}

Result<> Git::borrow_from(const std::string& objects) {
  borrowed_ = objects;
  return write_file(scratch_ + "/objects/info/alternates",
                    concat(repository_.common_folder, "/objects\n", objects, '\n'));
}

Result<> Git::take_in(const std::string& pack) const {
  const auto own = scratch_ + "/objects/pack/pack-lane.pack";
  if (::link(pack.c_str(), own.c_str()) != 0) return fail_errno("cannot read ", pack);
  return output({"index-pack", "--fsck-objects", own}, {.reads_lanes_objects = true})
      .map([](const std::string&) {});
}

Result<> Git::add_pack(const std::string& pack) const {
  const auto own = concat(scratch_, "/objects/pack/pack-", random_hex(6), ".pack");
  if (::rename(pack.c_str(), own.c_str()) != 0) return fail_errno("cannot move ", pack);
  return output({"index-pack", own}).map([](const std::string&) {});
}

Result<> Git::keep(const std::string& commit, const std::string& parent) const {
  // A copy's parent may have been rebased away and pruned. All of it that no branch has is kept then.
  auto known = parent.empty() ? "" : concat('^', parent, '\n');
  if (!parent.empty() && !borrowed_.empty())
    known = TRY(output({"for-each-ref", "--format=^%(objectname)", "refs/heads"}));
  const auto folder = TRY(new_folder());
  TRY(write_file(folder + "/wanted", concat(commit, '\n', known)));
  TRY(output({"pack-objects", "--revs", "--stdout", "--quiet", "--window=0"},
             {.into = folder + "/pack", .from = folder + "/wanted"}));
  const bool are_many = TRY(objects_in_pack(folder + "/pack")) >= kFewestInAPack;
  TRY(output(are_many ? Strings{"index-pack", "--stdin"} : Strings{"unpack-objects", "-q"},
             {.into = "/dev/null", .from = folder + "/pack", .quarantined = false}));
  return remove_tree(folder);
}

Result<> Git::start_repository(const std::string& folder, const std::string& parent,
                               const Strings& ignored) const {
  const auto excluded = repository_.common_folder + "/info/exclude";
  transfer::GitCopyRequest request{.repository = repository_,
                                   .excludes = path_exists(excluded) ? TRY(read_file(excluded)) : ""};
  // An environment may be ignored only by a file within it, which is not here yet.
  for (const auto& path : ignored) {
    request.excludes += "\n/";
    for (const char c : path) request.excludes += contains("*?[\\ ", {&c, 1}) ? concat('\\', c) : concat(c);
  }
  if (!parent.empty()) request.more_tips.push_back(parent);
  request.more_objects = borrowed_;
  const auto copy = TRY(transfer::copy_git_folder(request, TRY(new_folder()))).folder;
  TRY(remove_tree(copy + "/index"));
  if (::rename(copy.c_str(), (folder + "/.git").c_str()) != 0) return fail_errno("cannot move ", copy);

  const auto own =
      TRY(git::HostGit::open(folder + "/.git", reach_.folders, git::HostGit::Obeys::kRepository));
  const auto run = [&](const Strings& arguments) -> Result<std::string> {
    Strings settings{"core.compression=0", "core.sparseCheckout=false", "core.safecrlf=false",
                     "user.name=lanekeep", "user.email=gate@lanekeep.invalid"};
    settings.insert(settings.end(), kSettingsThatBoundMemory.begin(), kSettingsThatBoundMemory.end());
    return std::string(trim(TRY(own.output({arguments, settings, folder}))));
  };
  TRY(run({"add", "--all", "--force"}));
  const auto tree = TRY(run({"write-tree"}));
  Strings commit{"commit-tree", "-m", "Candidate", tree};
  if (!parent.empty()) commit.insert(commit.end(), {"-p", parent});
  const bool is_parent = !parent.empty() && TRY(run({"rev-parse", parent + "^{tree}"})) == tree;
  TRY(run({"update-ref", "HEAD", is_parent ? parent : TRY(run(commit))}));
  return {};
}

bool Git::is_on(const std::string& key, bool otherwise) const {
  const auto last = std::find_if(settings_.rbegin(), settings_.rend(),
                                 [&](const git::Setting& setting) { return setting.key == key; });
  return last == settings_.rend() ? otherwise : git::is_true(last->value);
}

Result<std::string> Git::path_setting(const std::string& key) const {
  const auto value = setting(key);
  if (!value || value->empty()) return std::string();
  // Git would look for a relative one in the folder that stands in for the work tree.
  const bool optional = value->starts_with(git::kOptionalPath);
  const auto named = value->substr(optional ? git::kOptionalPath.size() : 0);
  // Git expands `~` and `%(prefix)`. It is asked under another key, since this one may be overridden.
  const auto path =
      path_join(repository_.worktree, TRY(line({"config", "--type=path", "--get", "lanekeep.path"},
                                               {.settings = {"lanekeep.path=" + named}})));
  return optional && !real_path(path) ? std::string() : path;
}

bool Git::has_filter(const std::string& driver, std::string_view step) const {
  const auto key = concat("filter.", driver, '.');
  const auto has = [&](std::string_view name) { return !setting(concat(key, name)).value_or("").empty(); };
  return !driver.empty() && (has(step) || has("process") || is_on(key + "required", false));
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
