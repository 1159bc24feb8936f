#include "lane/images/context.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "common/git/host_git.hpp"
#include "common/git/repository.hpp"
#include "common/host/interruption.hpp"
#include "common/secrets/file_names.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/tar/writer.hpp"

namespace lanekeep::images {
namespace {

// The start of 2000. A zip file, and so a Python wheel, cannot hold a time before 1980.
constexpr std::int64_t kContextTime = 946'684'800;

class ContextArchiver {
 public:
  explicit ContextArchiver(int fd) : writer_(fd) {}

  Result<Strings> archive(const std::string& folder) {
    const auto repository = git::find_repository(folder);
    if (!repository && repository.error().code != ENOENT) return tl::unexpected(repository.error());
    if (repository) TRY(ask_git(*repository));
    for (auto above = folder; above != "/"; above = parent_of(above)) {
      if (ignored_.contains(above) || to_lower(name_of(above)) == ".git")
        return fail("a build is not given ", above,
                    ", which is no part of the repository; name another context");
    }
    TRY(add_children(folder, ""));
    TRY(writer_.finish());
    return withheld_;
  }

 private:
  Result<> ask_git(const git::Repository& repository) {
    const auto git =
        TRY(git::HostGit::open(repository.git_folder, {repository.worktree}, git::HostGit::Obeys::kOperator));
    const auto list = [&](const Strings& arguments, std::set<std::string>& to) -> Result<> {
      for (auto& path :
           split(TRY(git.output({.arguments = arguments, .work_tree = repository.worktree})), '\0')) {
        if (path.ends_with('/')) path.pop_back();
        to.insert(path_join(repository.worktree, path));
      }
      return {};
    };
    TRY(list({"ls-files", "-z"}, tracked_));
    return list({"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}, ignored_);
  }

  Result<> add_children(const std::string& folder, const std::string& prefix) {
    TRY(interruption::check());
    for (const auto& name : TRY(list_folder(folder))) {
      const auto path = path_join(folder, name);
      if (to_lower(name) != ".git" && !ignored_.contains(path)) TRY(add(path, prefix + name));
    }
    return {};
  }

  Result<> add(const std::string& path, const std::string& name) {
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0) return fail_errno("cannot read ", path);
    tar::Entry entry{.name = name, .mode = 0755, .modified = kContextTime};
    if (S_ISDIR(status.st_mode)) {
      if (path_exists(path + "/.git")) TRY(ask_git(TRY(git::repository_at(path))));
      entry.kind = tar::Kind::kFolder;
      TRY(writer_.add(entry));
      return add_children(path, name + '/');
    }
    if (S_ISLNK(status.st_mode)) {
      entry.kind = tar::Kind::kSymlink;
      entry.target = TRY(read_link(path));
      return writer_.add(entry);
    }
    if (!S_ISREG(status.st_mode)) return {};
    if (!tracked_.contains(path) && secrets::kind_of_secret_file(path)) {
      withheld_.push_back(name);
      return {};
    }
    if ((status.st_mode & S_IXUSR) == 0) entry.mode = 0644;
    entry.size = status.st_size;
    return writer_.add_from(entry, TRY(open_file(path, O_RDONLY | O_NOFOLLOW)).get());
  }

  tar::Writer writer_;
  std::set<std::string> tracked_;
  std::set<std::string> ignored_;
  Strings withheld_;
};

}  // namespace

Result<Context> archive_context(const std::string& folder, const std::string& archive) {
  const auto file = TRY(open_file(archive, O_WRONLY | O_CREAT | O_EXCL));
  return Context{archive, TRY(ContextArchiver(file.get()).archive(folder))};
}

}  // namespace lanekeep::images
