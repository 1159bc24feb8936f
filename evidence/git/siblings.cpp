#include "evidence/git/siblings.hpp"

#include <algorithm>

#include "common/git/wildcard.hpp"

namespace lanekeep::evidence {
namespace {

constexpr std::string_view kBranches = "refs/heads/";
constexpr std::string_view kRemotes = "refs/remotes/";
constexpr std::string_view kTags = "refs/tags/";

std::string value_in(const Table& refs, const std::string& ref) {
  const auto found = refs.find(ref);
  return found == refs.end() ? "" : found->second;
}

}  // namespace

SiblingWork::SiblingWork(const Checkout& checkout, const GitState& before, const GitState& now,
                         const CompareOptions& options)
    : checkout_(checkout), before_(before), now_(now) {
  for (const auto& [folder, sibling] : now.siblings) {
    const auto known = before.siblings.find(folder);
    if (known == before.siblings.end() && !options.other_lanes) continue;
    const auto was = known == before.siblings.end() ? Sibling{.ref = sibling.ref} : known->second;
    const auto log = read_reflog(seen_from(checkout, folder), "HEAD").value_or("");
    follow_head(was, sibling, log);
    if (sibling.last_fetch != was.last_fetch) {
      they_fetched_ = true;
      note_fetched(text_if_any(folder + "/FETCH_HEAD").value_or(""));
    }
  }
  for (const auto& [folder, was] : before.siblings) {
    if (options.other_lanes && !now.siblings.contains(folder))
      tips_.emplace(was.ref, value_in(now.refs, was.ref));
  }
}

void SiblingWork::follow_head(const Sibling& then, const Sibling& now, std::string_view log) {
  const auto gained = then.head_log.gained_in(log);
  if (!gained) return;
  const auto entries = reflog_entries(log);
  const auto first_gained = entries.size() - reflog_entries(*gained).size();
  auto branch = then.ref;
  Table last;
  // Git writes the log before the ref, so the marked entry may not have taken effect by the snapshot.
  if (first_gained > 0) last[branch] = entries[first_gained - 1].id;
  for (auto i = first_gained; i < entries.size(); ++i) {
    // From here on the sibling was at work while the refs were read, and they may show any of its steps.
    if (i >= now.head_log.entries) tips_.insert(last.begin(), last.end());
    const auto& [id, message] = entries[i];
    const auto final_word = message.substr(message.rfind(' ') + 1);
    if (message.starts_with("checkout: moving from ")) branch = concat(kBranches, final_word);
    if (contains(message, "): returning to refs/heads/")) branch = final_word;
    last[branch] = id;
  }
  tips_.insert(last.begin(), last.end());
}

// A line is "ID\t[not-for-merge]\tbranch 'NAME' of URL", or the same with "tag".
void SiblingWork::note_fetched(std::string_view fetch_head) {
  while (!fetch_head.empty()) {
    auto line = take_until(fetch_head, '\n');
    const auto id = take_until(line, '\t');
    take_until(line, '\t');
    const auto kind = take_until(line, '\'');
    if (kind != "branch " && kind != "tag ") continue;
    fetched_.emplace(id, concat(kind == "tag " ? kTags : kBranches, line.substr(0, line.find("' of "))));
  }
}

bool SiblingWork::explains_remote(const std::string& ref, const std::string& value) const {
  // A fetch prunes, and sets the remote's HEAD, without listing either.
  if (value.empty() || (ref.ends_with("/HEAD") && value.starts_with("ref: "))) return only_they_fetched();
  const auto branch = concat(kBranches, ref.substr(ref.find('/', kRemotes.size()) + 1));
  if (fetched_.contains({value, branch})) return true;
  const auto log = read_reflog(checkout_, ref).value_or("");
  const auto entries = reflog_entries(log);
  if (entries.empty() || entries.back().id != value) return false;
  // FETCH_HEAD lists the latest fetch alone.
  if (git::fits_any("fetch* pull*", entries.back().message)) return only_they_fetched();
  // A push of what a sibling has just committed.
  return entries.back().message == "update by push" && tips_.contains({branch, value});
}

bool SiblingWork::explains(const std::string& ref, const std::string& value) const {
  if (ref == before_.head.ref || ref == now_.head.ref) return false;
  if (ref.starts_with(kBranches)) return tips_.contains({ref, value});
  if (ref.starts_with(kTags)) return fetched_.contains({value, ref});
  return ref.starts_with(kRemotes) && !now_.siblings.empty() && explains_remote(ref, value);
}

}  // namespace lanekeep::evidence
