#include "guard/view/git_copy.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>

#include <array>

#include "common/git/config.hpp"
#include "common/secrets/mask.hpp"
#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "guard/view/git_programs.hpp"

namespace lanekeep::guard {
namespace {

constexpr int kReadPlainly = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
constexpr std::size_t kLargestLog = std::size_t{1} << 30;

bool is_same_version(const struct stat& one, const struct stat& other) {
  return one.st_ino == other.st_ino && one.st_size == other.st_size &&
         one.st_mtim.tv_sec == other.st_mtim.tv_sec && one.st_mtim.tv_nsec == other.st_mtim.tv_nsec;
}

Result<std::string> read_plain_file(const std::string& path) {
  return read_all(TRY(open_file(path, kReadPlainly)).get(), kLargestLog);
}

// Git records a URL as it was typed, in FETCH_HEAD, a merge's message and the reflog. All else stays exact.
std::string without_url_credentials(std::string_view text) {
  std::string clean;
  for (auto url = text.find("://"); url != std::string_view::npos; url = text.find("://")) {
    const auto start = text.find_last_of(" \t\n", url) + 1;
    const auto end = std::min(text.find_first_of(" \t\n", url), text.size());
    clean += concat(text.substr(0, start), secrets::without_credentials(text.substr(start, end - start)));
    text.remove_prefix(end);
  }
  return clean += text;
}

Result<std::string> shown_text(const GitFile& file, const Layout& layout) {
  if (file.treatment == Treatment::kScrubbed) return without_url_credentials(TRY(read_plain_file(file.path)));
  if (file.treatment == Treatment::kLoneConfig) {
    // Includes are written out in place, which would show the lane any config file of its choosing.
    const auto text = read_plain_file(file.path);
    if (!text || contains(to_lower(*text), "[include")) return std::string();
  }
  // Conditions in the shared config are about the lane's own work tree, which may be a linked one.
  const auto folder = parent_of(file.path);
  const bool shared = layout.repository && folder == layout.repository->common_folder;
  return without_fatal_filters(
      TRY(git::config_without_credentials(file.path, shared ? layout.repository->git_folder : folder)));
}

}  // namespace

Result<GitCopy> GitCopy::make(const Layout& layout, const std::string& source, const std::string& way,
                              const std::string& copy) {
  GitCopy made;
  made.source_ = TRY(open_file(way, O_PATH | O_DIRECTORY));
  made.copy_ = TRY(open_file(copy, O_PATH | O_DIRECTORY));
  for (const auto& file : layout.git_files) {
    const auto* item = layout.view.governing(file.path);
    if (item == nullptr || item->first != source || file.path == source) continue;
    const auto name = file.path.substr(source.size() + 1);
    if (file.treatment == Treatment::kFolder) {
      TRY(make_folders(path_join(copy, name), 0755));
    } else if (file.treatment == Treatment::kExact) {
      TRY(made.update(made.followed_.emplace_back(Followed{.name = name})));
    } else if (auto text = shown_text(file, layout)) {
      // Git would take each file for edited, and read it whole, since the index names another owner.
      if (layout.owners_look_changed && name_of(name) == "config" && file.treatment != Treatment::kScrubbed)
        *text += "[core]\n\tcheckStat = minimal\n";
      TRY(write_file(path_join(copy, name), *text, 0644));
    } else if (text.error().code != ENOENT) {  // The host's git may be at work.
      return tl::unexpected(text.error());
    }
  }
  return made;
}

void GitCopy::refresh() {
  for (auto& file : followed_) (void)update(file);  // The old copy stays, and the next round tries again.
}

Result<> GitCopy::update(Followed& file) const {
  const char* name = file.name.c_str();
  const bool first = file.copied.st_ino == 0;
  struct stat now {};
  if (::fstatat(source_.get(), name, &now, AT_SYMLINK_NOFOLLOW) != 0 && !is_absence(errno))
    return fail_errno("cannot read git's ", file.name);
  if (!S_ISREG(now.st_mode)) {
    if (!first) ::unlinkat(copy_.get(), name, 0);
    file.copied = {};
    return {};
  }
  if (is_same_version(now, file.copied)) return {};

  const auto draft = file.name + ".new";
  const UniqueFd from(::openat(source_.get(), name, kReadPlainly));
  if (!from || ::fstat(from.get(), &now) != 0) return fail_errno("cannot read git's ", file.name);
  const UniqueFd to(::openat(copy_.get(), draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  for (off_t done = 0; to && done < now.st_size;) {
    if (::sendfile(to.get(), from.get(), &done, now.st_size - done) <= 0) {
      return fail_errno("cannot copy git's ", file.name);
    }
  }
  // Git trusts an index entry only if the file is older than the index.
  const std::array times{now.st_atim, now.st_mtim};
  if (!to || ::futimens(to.get(), times.data()) != 0 ||
      ::renameat(copy_.get(), draft.c_str(), copy_.get(), name) != 0) {
    return fail_errno("cannot copy git's ", file.name);
  }
  file.copied = now;
  return {};
}

}  // namespace lanekeep::guard
