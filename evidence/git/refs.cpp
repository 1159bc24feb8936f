#include "evidence/git/refs.hpp"

#include <fcntl.h>

#include <algorithm>

#include "common/git/wildcard.hpp"
#include "common/sys/absence.hpp"
#include "common/sys/path.hpp"
#include "evidence/git/plumbing.hpp"
#include "evidence/tree/files.hpp"

namespace lanekeep::evidence {
namespace {

constexpr std::string_view kSymbolic = "ref: ";

bool is_per_worktree(std::string_view ref) {
  return git::fits_any("HEAD refs/bisect/* refs/worktree/* refs/rewritten/*", ref);
}

// Whatever it holds is its value: garbage differs from what was there, which is all that is asked.
std::string loose_ref(const std::string& path) {
  const auto file = MappedFile::open(path);
  return file ? std::string(trim(file->bytes().substr(0, 4096))) : "(unreadable)";
}

// Git takes any file in its folder that holds an id for a ref, and prefers `.git/main` to the branch.
Result<> add_root_refs(const Checkout& checkout, Table& refs) {
  auto folder = TRY(OpenFolder::open(AT_FDCWD, checkout.repository.git_folder));
  for (const auto& [name, status] : TRY(folder.list())) {
    if (status.type == FileType::kFolder ||
        git::fits_any("HEAD FETCH_HEAD AUTO_MERGE *_EDITMSG *_MSG config index packed-refs *.lock", name))
      continue;
    const auto value = loose_ref(checkout.own(name));
    const auto digits = std::min(value.find_first_not_of("0123456789abcdefABCDEF"), value.size());
    if (digits == 2 * id_length(checkout.hash) || value.starts_with("ref:")) refs[name] = value;
  }
  return {};
}

Result<Table> refs_from_files(const Checkout& checkout) {
  const bool linked = checkout.repository.git_folder != checkout.repository.common_folder;
  Table loose;
  const auto add_from = [&](const std::string& folder, bool shared) {
    return for_files_below(folder, [&](const std::string& name, const std::string& path) -> Result<> {
      const auto ref = "refs/" + name;
      if (!ref.ends_with(".lock") && !(shared && is_per_worktree(ref))) loose[ref] = loose_ref(path);
      return {};
    });
  };
  // Loose refs first: `git pack-refs` writes the packed file before it removes them.
  TRY(add_from(checkout.shared("refs"), linked));
  if (linked) TRY(add_from(checkout.own("refs"), false));
  Table refs;
  TRY(add_root_refs(checkout, refs));
  const auto packed = TRY(text_if_any(checkout.shared("packed-refs")));
  for (std::string_view rest = packed; !rest.empty();) {
    auto line = take_until(rest, '\n');
    if (line.empty() || line[0] == '#' || line[0] == '^') continue;
    const auto id = take_until(line, ' ');
    refs.insert_or_assign(refs.end(), std::string(line), id);
  }
  for (auto& [ref, value] : loose) {
    if (value != "(unreadable)" || TRY(is_present(checkout.shared(ref)))) refs[ref] = std::move(value);
  }
  return refs;
}

Result<Table> refs_from_git(const Checkout& checkout) {
  const auto listed = TRY(plumbing(
      checkout, {"for-each-ref", "--include-root-refs",
                 "--format=%(refname) %(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)"}));
  Table refs;
  for (std::string_view rest = listed; !rest.empty();) {
    auto line = take_until(rest, '\n');
    const auto ref = take_until(line, ' ');
    if (ref != "HEAD" && ref != "AUTO_MERGE") refs.emplace(ref, line);
  }
  return refs;
}

Result<std::string> reflog_from_git(const Checkout& checkout, const std::string& ref) {
  const auto exists = TRY(plumbing(checkout, {"rev-parse", "-q", "--verify", ref}, Match::kOptional));
  if (exists.empty()) return "";
  const auto listed =
      TRY(plumbing(checkout, {"log", "--walk-reflogs", "--no-notes", "--no-mailmap", "--no-color",
                              "--date=raw", "--format=tformat:- %H %gD%x09%gs", ref, "--"}));
  auto lines = split(listed, '\n');
  std::reverse(lines.begin(), lines.end());
  return lines.empty() ? "" : join(lines, "\n") + "\n";
}

// `git gc` writes every reflog anew, and then ends an entry that has no message with a tab.
std::string line_digest(std::string_view line) { return raw_sha256(trim(line)); }

std::string_view last_line_of(std::string_view log) {
  return log.size() < 2 ? log : log.substr(log.rfind('\n', log.size() - 2) + 1);
}

}  // namespace

Result<Table> read_refs(const Checkout& checkout) {
  return checkout.reftable ? refs_from_git(checkout) : refs_from_files(checkout);
}

Result<Head> read_head(const Checkout& checkout, const Table& refs) {
  if (checkout.reftable) {
    const auto id = TRY(plumbing(checkout, {"rev-parse", "-q", "--verify", "HEAD"}, Match::kOptional));
    const auto ref = TRY(plumbing(checkout, {"symbolic-ref", "-q", "HEAD"}, Match::kOptional));
    return Head{std::string(trim(id)), std::string(trim(ref))};
  }
  // With core.preferSymlinkRefs, HEAD is a symlink.
  const auto target = read_link(checkout.own("HEAD")).value_or("");
  Head head{.id = target.starts_with("refs/") ? concat(kSymbolic, target) : loose_ref(checkout.own("HEAD"))};
  for (int depth = 0; head.id.starts_with("ref:") && depth < 5; ++depth) {
    head.ref = trim(head.id.substr(4));
    const auto found = refs.find(head.ref);
    head.id = found == refs.end() ? "" : found->second;
  }
  const bool is_id = head.id.size() == 2 * id_length(checkout.hash) &&
                     head.id.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (is_id || (head.id.empty() && !head.ref.empty())) return head;
  return fail("cannot read HEAD in ", checkout.repository.git_folder,
              "; run `git fsck` to see what is damaged");
}

Result<std::string> read_reflog(const Checkout& checkout, const std::string& ref) {
  if (checkout.reftable) return reflog_from_git(checkout, ref);
  const auto name = "logs/" + ref;
  const auto path = is_per_worktree(ref) ? checkout.own(name) : checkout.shared(name);
  return is_folder(path) ? "" : text_if_any(path);
}

std::vector<ReflogEntry> reflog_entries(std::string_view log) {
  std::vector<ReflogEntry> entries;
  while (!log.empty()) {
    auto line = take_until(log, '\n');
    auto fields = take_until(line, '\t');
    take_until(fields, ' ');
    entries.push_back({take_until(fields, ' '), line});
  }
  return entries;
}

ReflogMark ReflogMark::of(std::string_view log) {
  return {static_cast<std::uint64_t>(std::count(log.begin(), log.end(), '\n')),
          line_digest(last_line_of(log))};
}

std::optional<std::string_view> ReflogMark::gained_in(std::string_view log) const {
  if (entries == 0) return log;
  auto rest = log;
  for (std::uint64_t i = 0; i < entries && !rest.empty(); ++i) take_until(rest, '\n');
  for (auto kept = log.substr(0, log.size() - rest.size()); !kept.empty();
       kept.remove_suffix(last_line_of(kept).size())) {
    if (line_digest(last_line_of(kept)) == last_line) return log.substr(kept.size());
  }
  return std::nullopt;
}

Result<> for_files_below(const std::string& folder,
                         const std::function<Result<>(const std::string&, const std::string&)>& each) {
  const auto root = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (!root && (root.error().code == ENOENT || root.error().code == ENOTDIR)) return {};
  if (!root) return tl::unexpected(root.error());
  for (Strings pending{""}; !pending.empty();) {
    const auto here = std::move(pending.back());
    pending.pop_back();
    auto opened = OpenFolder::open(root->get(), here);
    if (!opened && opened.error().code == ENOENT) continue;  // Git removes a folder of refs once it is empty.
    if (!opened) return fail("in ", folder, ", ", opened.error().message);
    for (const auto& [name, status] : TRY(opened->list())) {
      const auto path = path_join(here, name);
      if (status.type == FileType::kFolder) {
        pending.push_back(path);
      } else {
        TRY(each(path, path_join(folder, path)));
      }
    }
  }
  return {};
}

}  // namespace lanekeep::evidence
