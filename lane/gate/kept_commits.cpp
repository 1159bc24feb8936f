#include "lane/gate/kept_commits.hpp"

#include <fcntl.h>

#include <algorithm>
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "lane/gate/attributes.hpp"
#include "lane/gate/commit_text.hpp"
#include "lane/gate/new_secrets.hpp"
#include "lane/gate/trees.hpp"
#include "lane/run/private_git.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/replace.hpp"

namespace lanekeep::gate {
namespace {

using transfer::some_of;
using transfer::Tree;

constexpr std::uint64_t kMostBytesRebuilt = std::uint64_t{4} << 30;
constexpr std::size_t kLongestMessage = std::size_t{64} << 10;
constexpr std::size_t kMostBytesOfNewNames = std::size_t{8} << 20;
// In all the commits together, beyond a few times those that differ in the end.
constexpr std::size_t kMostPassingChanges = 20'000;
const Call kWary{.reads_lanes_objects = true};

class Rebuilder {
 public:
  Rebuilder(const Git& git, const registry::Lane& lane, const evidence::Baseline& baseline,
            const Content& content, const transfer::HiddenPaths& hidden, const Inspection& whole)
      : git_(git),
        lane_(lane),
        baseline_(baseline),
        content_(content),
        hidden_(hidden),
        whole_(whole),
        tree_(whole.parent) {}

  Result<std::vector<CommitStep>> run() {
    auto before = baseline_.head();
    if (!before.empty()) names_at_the_start_ = TRY(names_in(before, {})).size();
    for (const auto& commit : TRY(lanes_commits())) {
      TRY(interruption::check());
      if (const auto added = add(before, commit); !added) {
        return fail("its commit ", abbreviated(commit), subject_.empty() ? "" : " (" + subject_ + ')', ": ",
                    added.error().message);
      }
      before = commit;
    }
    if (TRY(paths_between(git_, tree_, whole_.tree)).empty()) return std::move(steps_);
    steps_.push_back({whole_.tree});
    return std::move(steps_);
  }

 private:
  // Oldest first.
  Result<Strings> lanes_commits() const {
    const auto commits = TRY(run::PrivateCommits::load(lane_.files()));
    if (!commits.came_back || commits.base != baseline_.head())
      return fail("its commits did not come back; `lane resume ", lane_.name,
                  " -- true` asks for them again");
    if (commits.tip.empty() || commits.tip == commits.base) return Strings{};
    Strings arguments{"rev-list", "--first-parent", concat("--max-count=", kMostCommitsKept + 1),
                      commits.tip + "^{commit}"};
    if (!commits.base.empty()) arguments.push_back('^' + commits.base);
    const auto listed = git_.take_in(run::PrivateCommits::pack_in(lane_.files())).and_then([&] {
      return git_.output(arguments, kWary);
    });
    if (!listed) return fail("its commits are damaged: ", listed.error().message);
    auto ids = split(*listed, '\n');
    if (ids.size() > kMostCommitsKept) return fail("it has more than ", kMostCommitsKept, " commits");
    std::ranges::reverse(ids);
    return ids;
  }

  Result<> add(const std::string& before, const std::string& commit) {
    subject_.clear();
    const auto object = TRY(git_.output({"cat-file", "commit", commit}, kWary));
    const auto gap = std::min(object.find("\n\n"), object.size());
    if (object.size() - gap > kLongestMessage)
      return fail("its message is over ", format_size(kLongestMessage));
    CommitStep step{.message = plain_message(std::string_view(object).substr(gap)),
                    .author_date = author_date_in(std::string_view(object).substr(0, gap))};
    TRY(check_message(*step.message));
    subject_ = step.message->substr(0, std::min<std::size_t>(step.message->find('\n'), 60));

    TRY(check_breadth(commit));
    auto content = TRY(write_out(before, commit));
    const bool was_empty = content.paths.empty();
    const auto operators = TRY(take_out_operators(content));
    step.tree = TRY(tree_with(git_, tree_, content.after, content.paths));
    if (!operators.empty()) step.tree = TRY(as_at_the_start(step.tree, operators));
    const auto changed = TRY(paths_between(git_, tree_, step.tree));
    TRY(check_owned(changed));
    TRY(check_artifacts(git_, content, {whole_.parent, step.tree, whole_.patterns, whole_.allowed}));
    TRY(remove_tree(content.after));
    if (changed.empty() && !was_empty) return {};
    tree_ = step.tree;
    steps_.push_back(std::move(step));
    return {};
  }

  Result<std::string> names_in(const std::string& commit, const Call& call) const {
    return git_.output({"ls-tree", "-r", "-t", "-z", "--name-only", commit}, call);
  }

  // A few trees that name each other many times unfold into any number of paths. A listing can be cut off,
  // where a diff prints nothing until it holds them all.
  Result<> check_breadth(const std::string& commit) const {
    auto call = kWary;
    call.limit = names_at_the_start_ + kMostBytesOfNewNames;
    const auto names = names_in(commit, call);
    if (!names && names.error().code == EFBIG)
      return fail("it adds more than ", format_size(kMostBytesOfNewNames), " of file names");
    return names.map([](const std::string&) {});
  }

  Result<> check_message(const std::string& message) const {
    const auto folder = TRY(git_.new_folder());
    TRY(write_file(folder + "/message", message));
    TRY(write_file(folder + "/none", ""));
    auto finder = TRY(SecretFinder::make(secrets_of_the_operator(), whole_.patterns));
    const auto fault =
        TRY(finder.first_new(folder + "/message", [&] { return Result<std::string>(folder + "/none"); }));
    return fault.empty() ? Result<>() : fail("its message", fault);
  }

  Result<> check_owned(const Strings& paths) const {
    Strings unowned;
    std::ranges::copy_if(paths, std::back_inserter(unowned),
                         [&](const std::string& path) { return !evidence::owns(lane_.owned, path); });
    if (unowned.empty()) return {};
    return fail(lane_.name, " does not own ", some_of(unowned), "; to allow it, run `lane amend ", lane_.name,
                " --own ", shell_quote(evidence::glob_for(unowned.front())), '`');
  }

  // The files that the commit changes, as a checkout of it would have them.
  Result<Content> write_out(const std::string& before, const std::string& commit) {
    const auto from = before.empty() ? TRY(git_.line({"hash-object", "-t", "tree", "--stdin"})) : before;
    const auto listed = TRY(git_.items({"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames",
                                        "--ignore-submodules=none", from, commit},
                                       kWary));
    std::set<std::string> paths;
    Strings entries, blobs;
    for (std::size_t i = 0; i + 1 < listed.size(); i += 2) {
      const auto fields = split(listed[i], ' ');  // :OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS
      const auto& path = listed[i + 1];
      // A submodule that the operator had moved is theirs. One that the lane moved shows in the final files.
      if (fields.at(0) == ":160000" || fields.at(1) == "160000") continue;
      if (hidden_.covers(path)) return fail(path, " is hidden from the lane, so it cannot be committed");
      paths.insert(path);
      if (fields[1] == "000000") continue;
      entries.push_back(concat(fields[1], ' ', fields.at(3), '\t', path));
      blobs.push_back(fields[3] + '\n');
    }
    changes_ += paths.size();
    if (const auto most = kMostPassingChanges + 4 * content_.paths.size(); changes_ > most)
      return fail("the commits change more than ", most, " files, far more than differ in the end");
    TRY(check_committable(paths, baseline_));
    TRY(check_sizes(blobs));

    Content content{
        {paths.begin(), paths.end()}, {paths.begin(), paths.end()}, content_.before, TRY(git_.new_folder())};
    // The final rules, so that a file which is encrypted in the end is never stored in plain text on the way.
    TRY(add_attribute_files(content_.after, content));
    TRY(add_attribute_files(baseline_, content));
    auto call = kWary;
    call.index = TRY(index_of(git_, ""));
    call.tree = content.after;
    call.input = terminated(entries);
    TRY(git_.output({"update-index", "-z", "--index-info"}, call));
    call.input.clear();
    TRY(git_.output({"checkout-index", "--all", "--force"}, call));
    const auto files = TRY(Tree::open(content.after));
    for (const auto& path : paths) TRY(fill_in_large_file(files, path));
    return content;
  }

  Result<> check_sizes(const Strings& blobs) {
    auto call = kWary;
    call.input = join(blobs, "");
    for (const auto& line :
         split(TRY(git_.output({"cat-file", "--batch-check=%(objecttype) %(objectsize)"}, call)), '\n')) {
      const auto size = line.starts_with("blob ") ? parse_number(line.substr(5)) : std::nullopt;
      if (!size) return fail("one of its files is missing or damaged");
      TRY(count_bytes(*size));
    }
    return {};
  }

  Result<> count_bytes(std::uint64_t size) {
    // A file takes a block, however small it is.
    bytes_ += std::clamp<std::uint64_t>(size, 4096, kMostBytesRebuilt + 1);
    if (bytes_ <= kMostBytesRebuilt) return {};
    return fail("the commits hold more than ", format_size(kMostBytesRebuilt), " of files");
  }

  // Git LFS has put a pointer in the commit, and the file in the lane's git folder.
  Result<> fill_in_large_file(const Tree& files, const std::string& path) {
    constexpr std::string_view kStart = "version https://git-lfs.github.com/spec/v1\noid sha256:";
    const auto status = TRY(files.examine(path));
    if (!status || !S_ISREG(status->st_mode) || status->st_size > 1024) return {};
    const auto pointer = TRY(read_file(files.full(path)));
    const auto id = pointer.starts_with(kStart) ? pointer.substr(kStart.size(), 64) : "";
    const auto folders = Tree::open(lane_.files().copy().git_folders());
    if (id.size() != 64 || id.find_first_not_of("0123456789abcdef") != std::string::npos || !folders)
      return {};
    const auto stored =
        concat(evidence::name_of_store(""), "/lfs/objects/", id.substr(0, 2), '/', id.substr(2, 2), '/', id);
    const auto object = TRY(folders->examine(stored));
    if (!object || !S_ISREG(object->st_mode)) return {};
    TRY(count_bytes(object->st_size));
    return transfer::copy_content(*folders, stored,
                                  TRY(open_file(files.full(path), O_WRONLY | O_TRUNC | O_NOFOLLOW)).get());
  }

  // `git add -A` also takes what the operator had not committed. Returns those paths.
  Result<Strings> take_out_operators(Content& content) const {
    const auto files = TRY(Tree::open(content.after));
    evidence::Overlay overlay{.root = content.after, .by_products = false};
    for (const auto& path : content.paths) {
      if (const auto status = TRY(files.examine(path)); !status || S_ISDIR(status->st_mode))
        overlay.deleted.push_back(path);
    }
    const auto findings = TRY(baseline_.compare(overlay));
    if (!findings.git_reasons.empty()) return fail(findings.git_reasons.front());
    std::set<std::string> lanes(content_.paths.begin(), content_.paths.end());
    for (const auto& change : findings.changes) {
      lanes.insert({change.path, change.old_path});
      if (!change.old_path.empty()) content.moved_from[change.path] = change.old_path;
    }
    Strings operators;
    std::erase_if(content.paths, [&](const std::string& path) {
      if (!lanes.contains(path)) operators.push_back(path);
      return !lanes.contains(path);
    });
    return operators;
  }

  Result<std::string> as_at_the_start(const std::string& tree, const Strings& paths) const {
    const auto start = TRY(git_.line({"write-tree"}, {.index = TRY(index_of(git_, whole_.parent))}));
    return tree_mixed(git_, tree, start, paths);
  }

  const Git& git_;
  const registry::Lane& lane_;
  const evidence::Baseline& baseline_;
  const Content& content_;
  const transfer::HiddenPaths& hidden_;
  const Inspection& whole_;
  std::string tree_;  // After the steps so far.
  std::vector<CommitStep> steps_;
  std::string subject_;
  std::uint64_t bytes_ = 0;
  std::size_t changes_ = 0;
  std::size_t names_at_the_start_ = 0;  // In bytes.
};

}  // namespace

Result<std::vector<CommitStep>> rebuild_commits(const Git& git, const registry::Lane& lane,
                                                const evidence::Baseline& baseline, const Content& content,
                                                const transfer::HiddenPaths& hidden,
                                                const Inspection& whole) {
  auto steps = Rebuilder(git, lane, baseline, content, hidden, whole).run();
  if (!steps && steps.error().code != EINTR)
    steps.error().message += "; for one commit of its final files, leave out --keep-commits and give -m TEXT";
  return steps;
}

}  // namespace lanekeep::gate
