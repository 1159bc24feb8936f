#include "lane/workspace/transfer/git_copy.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <limits>

#include "common/git/config.hpp"
#include "common/git/host_git.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "evidence/tree/snapshot.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/git_settings.hpp"

namespace lanekeep::transfer {
namespace {

constexpr std::size_t kWhole = std::numeric_limits<std::size_t>::max();

// Not the stash, nor refs that editors and agents keep checkpoints under: those hold uncommitted and
// untracked files, hidden ones and other work trees' among them.
const Strings kCopiedRefs{"refs/heads",   "refs/tags",   "refs/remotes", "refs/notes",
                          "refs/replace", "refs/bisect", "refs/pull",    "refs/merge-requests"};

// Commits that an operation under way refers to. With reftable these are not files.
const Strings kOperationHeads{"CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"};

// What `git status` reads to describe an operation under way. None holds a file's content.
constexpr std::array kWorktreeFiles{"MERGE_HEAD",
                                    "BISECT_LOG",
                                    "BISECT_START",
                                    "sequencer/todo",
                                    "rebase-merge/head-name",
                                    "rebase-merge/onto",
                                    "rebase-merge/interactive",
                                    "rebase-merge/done",
                                    "rebase-merge/git-rebase-todo",
                                    "rebase-apply/head-name",
                                    "rebase-apply/onto",
                                    "rebase-apply/applying",
                                    "rebase-apply/rebasing",
                                    "info/sparse-checkout"};
constexpr std::array kCommonFiles{"shallow", "info/attributes", "info/grafts"};

// One line of `ls-files --stage` or `ls-tree`: the mode first, and the path after a tab.
std::string path_in(const std::string& line) { return line.substr(line.find('\t') + 1); }

class GitCopier {
 public:
  GitCopier(const GitCopyRequest& request, const std::string& scratch)
      : request_(request), host_(request.repository), scratch_(scratch), folder_(scratch + "/git") {}

  Result<GitCopy> copy() {
    for (const auto& folder : {host_.git_folder, folder_})
      gits_.push_back(TRY(git::HostGit::open(folder, {host_.worktree}, git::HostGit::Obeys::kRepository)));
    for (const auto* name : {"refs/heads", "refs/tags", "objects/pack", "../empty"}) {
      TRY(make_folders(in_copy(name)));
    }
    const auto host_settings = TRY(read_settings());
    // Until the end the copy has no setting of the repository's, so git can name no program of its.
    TRY(put("config", git::format_config(format_settings(host_settings))));
    TRY(put("objects/info/alternates",
            concat(host_.common_folder, "/objects\n", request_.more_objects, '\n')));
    for (const auto* name : kCommonFiles) TRY(copy_file(host_.common_folder, name));
    for (const auto* name : kWorktreeFiles) TRY(copy_file(host_.git_folder, name));
    TRY(copy_refs());
    for (const auto& tip : request_.more_tips) tips_ += tip + '\n';
    TRY(copy_heads());
    auto copy = TRY(copy_index());

    const bool borrows = !request_.borrows_from.empty();
    auto settings = guest_settings(host_settings, {.is_private = request_.is_private, .is_local = borrows});
    if (borrows) {
      TRY(put("objects/info/alternates", request_.borrows_from + '\n'));
    } else {
      TRY(pack_objects(
          std::ranges::any_of(settings, [](const git::Setting& s) { return s.key.ends_with(".promisor"); })));
      TRY(remove_tree(in_copy("objects/info/alternates")));
    }
    // The index describes the operator's files, with which a copy shares only size and time.
    if (request_.has_filters || borrows) {
      settings.insert(settings.end(), {{"core.checkstat", "minimal"}, {"core.trustctime", "false"}});
    }
    if (request_.is_private) TRY(copy_hooks());
    TRY(put("config", git::format_config(settings)));
    TRY(put("info/exclude", request_.excludes));
    return copy;
  }

 private:
  enum class On { kHost, kCopy };

  // The work tree is an empty folder: git would otherwise compare files there, through their filters.
  [[nodiscard]] Result<Program> git_call(On on, git::HostCall call) const {
    call.work_tree = scratch_ + "/empty";
    return gits_.at(static_cast<std::size_t>(on)).program(call);
  }

  [[nodiscard]] Result<std::string> ask(On on, const Strings& arguments, std::string_view input = {}) const {
    return output_of(TRY(git_call(on, {arguments})), {.input = input, .limit = kWhole});
  }

  [[nodiscard]] std::string in_copy(std::string_view name) const { return concat(folder_, '/', name); }

  [[nodiscard]] Result<> put(std::string_view name, std::string_view text) const {
    TRY(make_folders(parent_of(in_copy(name))));
    return write_file(in_copy(name), text);
  }

  // A symlink here could lead to any file of the host's.
  [[nodiscard]] Result<> copy_file(const std::string& from, const std::string& name) const {
    const auto path = concat(from, '/', name);
    if (real_path(path).value_or("") != path || is_folder(path)) return {};
    return put(name, TRY(read_file(path, kWhole)));
  }

  [[nodiscard]] Result<git::Settings> read_settings() const {
    const git::IncludeContext context{.git_folder = host_.git_folder,
                                      .home = variable("HOME"),
                                      .worktree = host_.worktree,
                                      .here = variable("PWD")};
    Strings files{host_.common_folder + "/config"};
    if (git::is_true(value_of(TRY(read_config(files, context)), "extensions.worktreeconfig"))) {
      files.push_back(host_.git_folder + "/config.worktree");
    }
    return without_credentials(TRY(read_config(files, context)));
  }

  [[nodiscard]] Result<> copy_hooks() const {
    const auto from = TRY(Tree::open(host_.common_folder));
    return TRY(from.examine("hooks")) ? copy_apart(from, TRY(Tree::open(folder_)), "hooks") : Result<>();
  }

  Result<> copy_refs() {
    Strings arguments{"for-each-ref", "--format=%(objectname) %(refname) %(symref)"};
    arguments.insert(arguments.end(), kCopiedRefs.begin(), kCopiedRefs.end());
    std::string packed;
    for (const auto& line : split(TRY(ask(On::kHost, arguments)), '\n')) {
      const auto words = split(line, ' ');
      if (words.size() == 3) TRY(put(words[1], concat("ref: ", words[2], '\n')));
      if (words.size() == 2) packed += concat(words[0], ' ', words[1], '\n');
    }
    return put("packed-refs", packed);
  }

  Result<> copy_heads() {
    const auto lines = split(TRY(ask(On::kHost, {"cat-file", "--batch-check=%(objectname)"},
                                     concat("HEAD\n", join(kOperationHeads, "\n"), '\n'))),
                             '\n');
    if (lines.size() != kOperationHeads.size() + 1) return fail("cannot read HEAD of ", host_.worktree);
    const auto is_object = [](const std::string& line) { return !contains(line, " "); };
    for (std::size_t i = 0; i < kOperationHeads.size(); ++i) {
      if (!is_object(lines[i + 1])) continue;
      TRY(put(kOperationHeads[i], lines[i + 1] + '\n'));
      tips_ += lines[i + 1] + '\n';
    }
    if (is_object(lines[0])) head_ = lines[0];
    if (!head_.empty()) tips_ += head_ + '\n';
    tips_ += read_file(in_copy("MERGE_HEAD")).value_or("");

    const auto branch = TRY(capture(TRY(git_call(On::kHost, {{"symbolic-ref", "-q", "HEAD"}}))));
    if (branch.status == 0) return put("HEAD", "ref: " + branch.out);
    if (head_.empty())
      return fail("cannot read HEAD of ", host_.worktree, "; see what `git status` says there");
    TRY(put("HEAD", head_ + '\n'));
    return copy_last_checkout();
  }

  // "HEAD detached at v1.0" comes from the reflog. The rest of that stays: it can hold URLs with passwords.
  Result<> copy_last_checkout() {
    const auto found =
        TRY(ask(On::kHost, {"log", "--walk-reflogs", "-1", "--grep-reflog=^checkout: moving from ",
                            "--no-show-signature", "--format=%H %gs", "HEAD", "--"}));
    const auto space = found.find(' ');
    if (space == std::string::npos) return {};
    const auto commit = found.substr(0, space);
    tips_ += commit + '\n';
    return put("logs/HEAD", concat(commit, ' ', commit, " lanekeep <> 1 +0000\t", found.substr(space + 1)));
  }

  // The host's index may be split or sparse, and its caches name untracked files. Git writes it out plain.
  [[nodiscard]] Result<GitCopy> copy_index() const {
    struct stat original {};
    const bool has_index = ::stat((host_.git_folder + "/index").c_str(), &original) == 0;
    Strings shared = TRY(list_folder(host_.git_folder));
    std::erase_if(shared, [](const std::string& name) { return !name.starts_with("sharedindex."); });
    for (const auto& name : shared) TRY(copy_file(host_.git_folder, name));
    TRY(copy_file(host_.git_folder, "index"));
    // Git does not trust the stat data of a file that is as new as the index.
    const auto keep_time = [&] {
      const std::array<timespec, 2> times{original.st_mtim, original.st_mtim};
      if (has_index) ::utimensat(AT_FDCWD, in_copy("index").c_str(), times.data(), 0);
    };
    GitCopy copy{.folder = folder_};
    // The git that wrote it will read it.
    if (!request_.borrows_from.empty() && request_.hidden.asked_for().empty()) {
      keep_time();
      return copy;
    }
    TRY(ask(On::kCopy, {"update-index", "--no-split-index", "--no-untracked-cache", "--no-fsmonitor",
                        "--clear-resolve-undo", "--force-write-index"}));
    for (const auto& name : shared) TRY(remove_tree(in_copy(name)));

    const auto entries = split(TRY(ask(On::kCopy, {"ls-files", "--stage", "-z"})), '\0');
    TRY(hide_in_index(entries));
    keep_time();
    for (const auto& entry : entries) {
      auto& paths = entry.starts_with("160000 ") ? copy.submodules : copy.files;
      auto path = request_.prefix + path_in(entry);
      // A path in conflict has up to three entries.
      if (!is_hidden(entry) && (paths.empty() || paths.back() != path)) paths.push_back(std::move(path));
    }
    return copy;
  }

  [[nodiscard]] bool is_hidden(const std::string& entry) const {
    return request_.hidden.covers(request_.prefix + path_in(entry));
  }

  // A hidden path is as in HEAD, so that nothing staged there crosses, and is marked skip-worktree, so that
  // git does not miss the file.
  [[nodiscard]] Result<> hide_in_index(const Strings& entries) const {
    std::string removals, committed, paths;
    for (const auto& entry : entries) {
      if (is_hidden(entry)) removals += concat(path_in(entry), '\0');
    }
    if (removals.empty()) return {};
    TRY(ask(On::kCopy, {"update-index", "--force-remove", "-z", "--stdin"}, removals));
    if (head_.empty()) return {};
    for (const auto& entry : split(TRY(ask(On::kCopy, {"ls-tree", "-r", "-z", head_})), '\0')) {
      if (!is_hidden(entry)) continue;
      committed += concat(entry, '\0');
      paths += concat(path_in(entry), '\0');
    }
    TRY(ask(On::kCopy, {"update-index", "-z", "--index-info"}, committed));
    TRY(ask(On::kCopy, {"update-index", "--skip-worktree", "-z", "--stdin"}, paths));
    return {};
  }

  // Only what the copy's refs and index reach: the host's store also has whatever was ever staged or stashed.
  [[nodiscard]] Result<> pack_objects(bool partial) const {
    // A replaced commit is needed as well as its replacement.
    const git::HostCall list{.arguments = {"rev-list", "--objects", "--all", "--indexed-objects",
                                           "--missing=allow-any", "--stdin"},
                             .variables = {{"GIT_NO_REPLACE_OBJECTS", "1"}}};
    const auto objects = TRY(output_of(TRY(git_call(On::kCopy, list)), {.input = tips_, .limit = kWhole}));
    if (objects.empty()) return {};
    // Deltas that exist are reused; looking for new ones would cost more than sending the bytes.
    const git::HostCall pack{.arguments = {"pack-objects", "-q", "--window=0", "--delta-base-offset",
                                           "--compression=1", in_copy("objects/pack/pack")},
                             .settings = {"pack.writeReverseIndex=false", "core.bigFileThreshold=4m"}};
    const auto name = TRY(output_of(TRY(git_call(On::kCopy, pack)), {.input = objects}));
    return partial ? put(concat("objects/pack/pack-", trim(name), ".promisor"), "") : Result<>{};
  }

  const GitCopyRequest& request_;
  const git::Repository& host_;
  std::string scratch_;
  std::string folder_;
  std::vector<git::HostGit> gits_;  // In the order of On.
  std::string head_;                // Empty when unborn.
  std::string tips_;                // Commits that no copied ref need reach, one a line.
};

}  // namespace

std::string excludes_of(const evidence::Baseline& baseline, const std::string& prefix) {
  for (const auto& scope : baseline.snapshot().scopes) {
    if ((scope.root.empty() ? "" : scope.root + '/') == prefix)
      return concat(without_bom(scope.users_excludes), '\n', without_bom(scope.own_excludes));
  }
  return {};
}

Result<GitCopy> copy_git_folder(const GitCopyRequest& request, const std::string& scratch) {
  auto copy = GitCopier(request, scratch).copy();
  if (!copy)
    copy.error().message.insert(0, concat("cannot copy the history of ", request.repository.worktree, ": "));
  return copy;
}

}  // namespace lanekeep::transfer
