#include "lane/run/private_git.hpp"

#include <fcntl.h>

#include <span>
#include "common/git/host_git.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "lane/run/commits_reply.hpp"
#include "lane/run/withheld_keys.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::run {
namespace {

// The index is this, and then the base and the tip, each after a `=` and ended by a NUL. The tip is there
// only if the commits came back. Each name that is aside follows, after a `+`.
constexpr std::string_view kCommitsVersion = "lanekeep commits 1";
constexpr std::uint64_t kLargestPack = std::uint64_t{1} << 30;
constexpr std::chrono::minutes kTimeForGit{2};

// $1 is the base. Prints one line, with HEAD and then ID:NAME for each branch that is not merged into it, and
// then a pack.
constexpr const char* kSendCommits = R"sh(exec 2>/dev/null
tip=$(git rev-parse -q --verify HEAD) || git symbolic-ref -q HEAD >/dev/null || exit
echo "=$tip" $(git for-each-ref --format='%(objectname):%(refname:short)' --sort=-committerdate --count=100 \
  ${tip:+--no-merged "$tip"} refs/heads refs/stash)
[ -z "$tip" ] || [ "$tip" = "$1" ] || printf '%s\n' "$tip" ${1:+"^$1"} | git pack-objects --revs --stdout -q)sh";

// $1 is the old base and $2 the new one, whose objects are on stdin. The files are as they should be already,
// so the rebase takes place in another work tree. Exits 3 if it had conflicts.
constexpr const char* kCatchUp = R"(exec >/dev/null 2>&1
git() { command git -c core.hooksPath=/dev/null "$@"; }
git index-pack --stdin || exit
tip=$2 status=0
if git rev-list -1 HEAD --not "$2" $1 | grep -q .; then
  other=$(mktemp -d)/tree
  if git worktree add -q --detach "$other" HEAD && git -C "$other" rebase -q --onto "$2" "${1:---root}"; then
    tip=$(git -C "$other" rev-parse HEAD)
  else
    git branch -f "before-$3" HEAD || exit
    status=3
  fi
  git worktree remove --force "$other"
fi
git reset -q "$tip" && exit $status)";

Result<> store_commits(const registry::LaneFolder& lane, const PrivateCommits& commits) {
  TRY(make_folders(lane.commits()));
  auto index = concat(kCommitsVersion, '\0', '=', commits.base, '\0');
  if (commits.came_back) index += concat('=', commits.tip, '\0');
  for (const auto& name : commits.aside) index += concat('+', name, '\0');
  return write_file_atomic(lane.commits() + "/index", index);
}

Result<git::HostGit> git_of_the_store(const PrivateGit& git) {
  const auto store = path_join(evidence::stores_in(git.folder.baseline()), evidence::name_of_store(""));
  return git::HostGit::open(store, {git.task.repository.worktree}, git::HostGit::Obeys::kRepository);
}

// Of each branch, the name, unless the commit is one of the operator's.
Result<Strings> names_of_own(const PrivateGit& git, const std::vector<CommitsReply::Branch>& branches) {
  std::string asked;
  Strings names, own;
  for (const auto& [id, name] : branches) {
    // The work on a branch that `catch_up` made is in the files.
    if (git::fits_any("before-????????????", name)) continue;
    asked += id + '\n';
    names.push_back(name);
  }
  if (names.empty()) return own;
  const auto program = TRY(TRY(git_of_the_store(git)).program({{"cat-file", "--batch-check"}}));
  const auto answers = split(TRY(output_of(program, {.input = asked})), '\n');
  for (std::size_t i = 0; i < std::min(names.size(), answers.size()); ++i) {
    if (answers[i].ends_with(" missing")) own.push_back(names[i]);
  }
  return own;
}

// With no network and no key. Returns its exit status.
Result<int> run_in_lane(const PrivateGit& git, const char* script, const Strings& arguments, int input,
                        const std::function<Result<>(std::string_view)>& take_output) {
  Task task = git.task;
  withdraw_keys(task);
  policy::copy_network({}, task.policy);
  task.command = {"/bin/sh", "-c", script, "sh"};
  task.command.insert(task.command.end(), arguments.begin(), arguments.end());
  task.folder = task.repository.worktree;
  task.policy.boundary.limits.time = kTimeForGit;
  task.policy.boundary.limits.disk = 0;
  const auto nowhere = TRY(open_file("/dev/null", O_RDWR));
  task.streams = {.fds = {input, nowhere.get(), nowhere.get()}, .allow_terminal = false};

  auto run = TRY(Run::prepare(task, git.surroundings));
  TRY(git.workspace.fit(run.plan(), git.session));
  run.plan().copy.layers.clear();
  const auto ending = run.await(git.session.machine, [&](const Event& event) {
    const auto* output = std::get_if<Output>(&event);
    return output != nullptr ? take_output(output->bytes) : Result<>();
  });
  TRY(ending.heard);
  return TRY(ending.outcome).status;
}

// What `to` has beyond `from`, out of the baseline's store.
Result<> pack_newer_work(const PrivateGit& git, const std::string& from, const std::string& to, int fd) {
  const auto host = TRY(git_of_the_store(git));
  auto program =
      TRY(host.program({{"pack-objects", "--revs", "--stdout", "--quiet", "--missing=allow-any"}}));
  auto wanted = TRY(make_pipe());
  TRY(write_all(wanted.write.get(), concat(to, '\n', from.empty() ? "" : concat('^', from, '\n'))));
  wanted.write.reset();
  program.streams = {wanted.read.get(), fd, -1};
  if (TRY(TRY(spawn(program)).wait()) != 0) return fail("git cannot pack your newer commits");
  if (::lseek(fd, 0, SEEK_SET) != 0) return fail_errno("cannot read the pack of your newer commits");
  return {};
}

}  // namespace

Result<PrivateCommits> PrivateCommits::load(const registry::LaneFolder& lane) {
  const auto file = lane.commits() + "/index";
  const auto fields = split(TRY(read_file(file)), '\0');
  if (fields.size() < 2 || fields[0] != kCommitsVersion)
    return fail(file, " is damaged, or was written by a newer lanekeep; use that version");
  PrivateCommits commits{fields[1].substr(1)};
  for (const auto& field : std::span(fields).subspan(2)) {
    if (field.starts_with('+')) {
      commits.aside.push_back(field.substr(1));
    } else {
      commits.tip = field.substr(1);
      commits.came_back = true;
    }
  }
  return commits;
}

Result<> PrivateGit::catch_up() const {
  if (!task.private_git) return {};
  const auto head = session.baseline.head();
  const auto earlier =
      path_exists(folder.commits() + "/index") ? TRY(PrivateCommits::load(folder)) : PrivateCommits{head};
  auto base = earlier.base;
  if (base != head && !head.empty()) {
    const auto pack = TRY(open_file(PrivateCommits::pack_in(folder), O_RDWR | O_CREAT | O_TRUNC));
    const auto suffix = head.substr(0, 12);
    const auto status = pack_newer_work(*this, base, head, pack.get()).and_then([&] {
      return run_in_lane(*this, kCatchUp, {base, head, suffix}, pack.get(),
                         [](std::string_view) { return Result<>(); });
    });
    if (status == 3) {
      session.notify(
          {concat("the lane's commits do not rebase onto yours, so their work is now uncommitted; its "
                  "branch before-",
                  suffix, " still has them"),
           Tone::kWarning});
    } else if (status != 0) {
      session.notify({concat("the lane's git could not be moved to your latest commit",
                             status ? "" : ": " + status.error().message),
                      Tone::kWarning});
    }
    if (status && (*status == 0 || *status == 3)) base = head;
  }
  return store_commits(folder, {.base = base, .aside = earlier.aside});
}

Result<> PrivateGit::fetch_commits() const {
  if (!task.private_git) return {};
  auto commits = TRY(PrivateCommits::load(folder));
  const auto pack = TRY(open_file(PrivateCommits::pack_in(folder), O_WRONLY | O_CREAT | O_TRUNC));
  CommitsReply reply;
  std::uint64_t size = 0;
  const auto status =
      run_in_lane(*this, kSendCommits, {commits.base}, -1, [&](std::string_view bytes) -> Result<> {
        bytes = reply.feed(bytes);
        if ((size += bytes.size()) > kLargestPack)
          return fail("they take more than ", format_size(kLargestPack));
        return write_all(pack.get(), bytes);
      });
  // A container's image need have neither git nor a shell, and then the lane has committed nothing.
  constexpr int kNotFound = 127;
  if (status == kNotFound && !reply.tip())
    return store_commits(folder, {.base = commits.base, .tip = commits.base, .came_back = true});
  commits.tip = reply.tip().value_or("");
  commits.came_back = status == 0 && reply.tip();
  if (commits.came_back) {
    commits.aside = TRY(names_of_own(*this, reply.branches()));
    if (!commits.aside.empty()) {
      session.notify({concat("only what the lane has checked out is judged, and its git has other work in: ",
                             transfer::some_of(commits.aside), "; to take that too, run `lane resume ",
                             surroundings.lane, " -- git merge BRANCH`, or `git stash pop` likewise"),
                      Tone::kWarning});
    }
  } else {
    TRY(remove_tree(PrivateCommits::pack_in(folder)));
    session.notify(
        {concat("the lane's commits did not come back (",
                status ? "git could not read them" : status.error().message, "), but its files did"),
         Tone::kWarning});
  }
  return store_commits(folder, commits);
}

}  // namespace lanekeep::run
