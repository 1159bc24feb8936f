#include "guard/limits/usage.hpp"

#include <sys/stat.h>
#include <sys/statfs.h>

#include <map>

#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

// Fields of /proc/PID/stat, counted from the one after the name.
constexpr std::size_t kParentField = 1;
constexpr std::size_t kThreadsField = 17;
constexpr std::size_t kResidentField = 21;
constexpr std::uint64_t kBlockSize = 512;

}  // namespace

std::vector<Member> descendants() {
  std::multimap<pid_t, Member> by_parent;
  for (const auto& entry : list_with_types("/proc")) {
    const auto pid = parse_number(entry.name);
    if (!pid) continue;
    const auto text = read_file(concat("/proc/", entry.name, "/stat")).value_or("");
    const auto fields = split(text.substr(text.rfind(')') + 1), ' ');  // A name may hold anything.
    if (fields.size() <= kResidentField) continue;
    const auto field = [&](std::size_t index) { return parse_number(fields[index]).value_or(0); };
    by_parent.emplace(
        static_cast<pid_t>(field(kParentField)),
        Member{static_cast<pid_t>(*pid), field(kThreadsField), field(kResidentField) * ::getpagesize()});
  }
  std::vector<Member> members;
  for (std::vector<pid_t> parents{::getpid()}; !parents.empty();) {
    const auto [first, last] = by_parent.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != last; ++child) {
      members.push_back(child->second);
      parents.push_back(child->second.pid);
    }
    by_parent.erase(first, last);
  }
  return members;
}

std::uint64_t memory_of(const std::vector<Member>& members) {
  std::uint64_t total = 0;
  for (const auto& member : members) {
    const auto text = read_file(concat("/proc/", member.pid, "/smaps_rollup"));
    if (!text && text.error().code == EACCES) total += member.resident;
    for (const auto& line : split(text.value_or(""), '\n')) {
      if (!line.starts_with("Pss_Anon:") && !line.starts_with("Pss_Shmem:")) continue;
      total += parse_number(split(line, ' ').at(1)).value_or(0) * 1024;
    }
  }
  return total;
}

DiskUse disk_used_by(const std::string& folder) {
  DiskUse use;
  for (Strings left{folder}; !left.empty();) {
    const auto here = std::move(left.back());
    left.pop_back();
    const auto listed = empty_if_absent(list_or_fail(here));
    if (!listed) {
      use.whole = false;
      continue;
    }
    for (const auto& entry : *listed) {
      auto path = path_join(here, entry.name);
      struct stat status {};
      if (::lstat(path.c_str(), &status) != 0) {
        use.whole = use.whole && is_absence(errno);
        continue;
      }
      const bool is_directory = S_ISDIR(status.st_mode);
      use.bytes +=
          status.st_blocks * kBlockSize / (is_directory || status.st_nlink == 0 ? 1 : status.st_nlink);
      if (is_directory) left.push_back(std::move(path));
    }
  }
  return use;
}

std::uint64_t disk_used_around(const std::string& folder) {
  struct statfs disk {};
  return ::statfs(folder.c_str(), &disk) == 0 ? (disk.f_blocks - disk.f_bfree) * disk.f_bsize : 0;
}

}  // namespace lanekeep::guard
