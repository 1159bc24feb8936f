#include "guard/kernel/landlock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/unique_fd.hpp"
#include "guard/kernel/features.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

// The kernel takes a longer structure than it knows, so long as the rest is zero.
struct RulesetAttributes {
  std::uint64_t files;
  std::uint64_t network;
  std::uint64_t scopes;
};
struct [[gnu::packed]] PathRule {
  std::uint64_t rights;
  std::int32_t fd;
};
struct PortRule {
  std::uint64_t rights;
  std::uint64_t port;
};

constexpr unsigned kAskVersion = 1;
constexpr int kPathRule = 1;
constexpr int kPortRule = 2;
constexpr std::uint64_t kBindTcp = 1;
constexpr std::uint64_t kConnectTcp = 2;
constexpr std::uint64_t kScopeAbstractSockets = 1;
constexpr std::uint64_t kScopeSignals = 2;
constexpr Rights kRightsOfFiles = kExecute | kReadFile | kOverwriting | kReachHostSocket;

Rights known_to(int abi) {
  if (abi < kLandlockRenames) return 0;
  return kReading | kWriteFile | kChangeFolder | kMoveBetweenFolders |
         (abi >= kLandlockTruncate ? kTruncate : 0) | (abi >= kLandlockSockets ? kReachHostSocket : 0);
}

bool add_path_rule(int ruleset, int fd, Rights rights) {
  const PathRule rule{rights, fd};
  return rights == 0 || ::syscall(SYS_landlock_add_rule, ruleset, kPathRule, &rule, 0) == 0;
}

Result<> add_grant(int ruleset, const Grant& grant, Rights handled) {
  const UniqueFd fd(::open(grant.path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!fd) return {};
  const auto rights = grant.rights & handled;
  // A file takes fewer rights than a folder.
  if (add_path_rule(ruleset, fd.get(), rights) ||
      (errno == EINVAL && add_path_rule(ruleset, fd.get(), rights & kRightsOfFiles))) {
    return {};
  }
  return fail_errno("cannot make a Landlock rule for ", grant.path);
}

void grant_streams(int ruleset, Rights handled) {
  for (const int stream : {0, 1, 2}) {
    const int mode = ::fcntl(stream, F_GETFL) & O_ACCMODE;
    const Rights rights = (mode != O_WRONLY ? kReadFile : 0) | (mode != O_RDONLY ? kOverwriting : 0);
    add_path_rule(ruleset, stream, rights & handled);  // A pipe or a socket takes no rule, and needs none.
  }
}

}  // namespace

void Ruleset::grant_except(const std::string& path, Rights rights, const Strings& holes) {
  if (std::ranges::count(holes, path) != 0) return;
  if (std::ranges::none_of(holes, [&](const auto& hole) { return is_within(hole, path); })) {
    grants.push_back({path, rights});
    return;
  }
  for (const auto& [name, type] : list_with_types(path)) {
    if (type != DT_LNK) grant_except(path_join(path, name), rights, holes);
  }
}

int landlock_abi() {
  return static_cast<int>(std::max(0L, ::syscall(SYS_landlock_create_ruleset, nullptr, 0, kAskVersion)));
}

Result<> restrict_self(const Ruleset& ruleset) {
  RulesetAttributes attributes{.files = ruleset.handled & known_to(ruleset.abi)};
  if (ruleset.abi >= kLandlockTcp && !ruleset.only_ports.empty()) attributes.network = kBindTcp | kConnectTcp;
  if (ruleset.abi >= kLandlockScopes) {
    attributes.scopes = (ruleset.scope_signals ? kScopeSignals : 0) |
                        (ruleset.scope_abstract_sockets ? kScopeAbstractSockets : 0);
  }
  if ((attributes.files | attributes.network | attributes.scopes) == 0) return {};

  const UniqueFd fd(
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
  if (!fd) return fail_errno("cannot make a Landlock ruleset");
  for (const auto& grant : ruleset.grants) TRY(add_grant(fd.get(), grant, attributes.files));
  grant_streams(fd.get(), attributes.files);
  for (const auto port : ruleset.only_ports) {
    const PortRule rule{kConnectTcp, port};
    if (attributes.network != 0 && ::syscall(SYS_landlock_add_rule, fd.get(), kPortRule, &rule, 0) != 0) {
      return fail_errno("cannot make a Landlock rule for port ", port);
    }
  }
  if (::syscall(SYS_landlock_restrict_self, fd.get(), 0) != 0) return fail_errno("cannot apply Landlock");
  return {};
}

}  // namespace lanekeep::guard
