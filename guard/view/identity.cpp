#include "guard/view/identity.hpp"

#include <algorithm>
#include <array>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/lane_card.hpp"

namespace lanekeep::guard {
namespace {

// In a range that neither distributions nor systemd hand out, so that it owns no file in /etc.
constexpr uid_t kIdForRoot = 61000;

constexpr const char* kSystemProfile = "/lane/profile";

// Debian's /etc/profile sets PATH afresh. This one runs it, then puts back in front what was there.
constexpr std::string_view kProfileEnd = R"(
lane_path=$lane_path:$PATH: PATH=
while [ -n "$lane_path" ]; do
  lane_folder=${lane_path%%:*} lane_path=${lane_path#*:}
  case :$PATH: in *:"$lane_folder":*) ;; *) [ -z "$lane_folder" ] || PATH=${PATH:+$PATH:}$lane_folder ;; esac
done
export PATH
unset lane_path lane_folder
)";

// The line of a passwd or group file whose third field is `id`.
std::string_view line_with_id(std::string_view text, unsigned id) {
  const auto field = concat(':', id, ':');
  while (!text.empty()) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const auto second_colon = line.find(':', line.find(':') + 1);
    if (second_colon != std::string_view::npos && line.substr(second_colon).starts_with(field)) return line;
  }
  return {};
}

// Replaces the file that `path` leads to, if there is one, with what `edit` makes of its text.
template <typename Edit>
void replace_file(View& view, const char* path, std::string_view why, const Edit& edit) {
  const auto real = real_path(path);
  if (!real || view.is(*real, Kind::kHidden)) return;
  const auto text = read_file(*real);
  if (!text) return;
  view.put(*real, {.kind = Kind::kGenerated, .source = edit(*text), .why = why, .folder = false});
}

}  // namespace

Identity find_identity(const Environment& environment) {
  const auto uid = ::geteuid();
  const auto gid = ::getegid();
  Identity identity{
      .uid = uid == 0 ? kIdForRoot : uid, .gid = gid == 0 ? kIdForRoot : gid, .root_outside = uid == 0};
  // A static program has no name service, so an account from a directory is known only by USER.
  const auto accounts = read_file("/etc/passwd").value_or("");
  const auto line = line_with_id(accounts, uid);
  identity.name = line.empty() ? variable(environment, "USER") : line.substr(0, line.find(':'));
  if (uid == 0 || identity.name.empty() || identity.name.find_first_of(":\n") != std::string::npos) {
    identity.name = "lane";
  }
  const auto without_shell = line.substr(0, line.rfind(':'));
  identity.account_home = without_shell.substr(without_shell.rfind(':') + 1);
  return identity;
}

void show_generated_files(View& view, const Identity& identity, const Strings& path_first) {
  replace_file(view, "/etc/passwd", "gives the lane's user a name and its private HOME",
               [&](std::string text) {
                 const auto line = line_with_id(text, identity.uid);
                 if (!line.empty()) text.erase(line.data() - text.data(), line.size() + 1);
                 const char* shell = path_exists("/bin/bash") ? "/bin/bash" : "/bin/sh";
                 return concat(identity.name, ":x:", identity.uid, ':', identity.gid,
                               "::", wire::kPrivateHome, ':', shell, '\n', text);
               });
  replace_file(view, "/etc/group", "gives the lane's group a name", [&](const std::string& text) {
    if (!line_with_id(text, identity.gid).empty()) return text;
    return concat(identity.name, ":x:", identity.gid, ":\n", text);
  });
  replace_file(view, "/etc/hosts", "puts this machine's name on the lane's loopback", [](const std::string&) {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    // The broker listens on 127.0.0.1 alone, and Node 18 tries only a name's first address.
    return concat("127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\n127.0.1.1 ", name.data(), '\n');
  });
  replace_file(view, "/etc/profile", "keeps the whole PATH in a login shell", [&](const std::string& text) {
    view.put(kSystemProfile,
             {.kind = Kind::kGenerated, .source = text, .why = "the system's /etc/profile", .folder = false});
    return concat("lane_path=", shell_quote(join(path_first, ":")), ":${PATH-}\n. ", kSystemProfile,
                  kProfileEnd);
  });
}

}  // namespace lanekeep::guard
