#include "tests/lane/workspace/trip.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/sys/quote.hpp"
#include "guest/transfer/transfer.hpp"
#include "lane/workspace/transfer/merge.hpp"

namespace lanekeep::test {
namespace {

// In a VM the guest's side runs as the lane's user, whom permissions can keep out.
void as_owner_of(const std::string& folder, const std::function<Result<>()>& step) {
  const auto status = in_child([&] {
                        struct stat owner {};
                        ::stat(folder.c_str(), &owner);
                        if (::setgid(owner.st_gid) != 0 || ::setuid(owner.st_uid) != 0) return 2;
                        must(step());
                        return 0;
                      }).wait();
  if (must(status) != 0) throw std::runtime_error("the guest's side failed");
}

void list_contents(const std::string& root, const std::string& prefix, Strings& lines) {
  for (const auto& name : must(list_folder(concat(root, '/', prefix)))) {
    if (name == ".git") continue;
    const auto path = prefix + name;
    const auto full = concat(root, '/', path);
    struct stat status {};
    ::lstat(full.c_str(), &status);
    if (S_ISDIR(status.st_mode)) {
      lines.push_back(path + '/');
      list_contents(root, path + '/', lines);
    } else if (S_ISLNK(status.st_mode)) {
      lines.push_back(concat(path, " -> ", must(read_link(full))));
    } else {
      lines.push_back(concat(path, (status.st_mode & S_IXUSR) != 0 ? "* = " : " = ", must(read_file(full))));
    }
  }
}

}  // namespace

Child in_child(const std::function<int()>& body) {
  const pid_t pid = ::fork();
  if (pid != 0) return Child(pid);
  try {
    ::_exit(body());
  } catch (const std::exception& error) {
    print_error(concat(error.what(), '\n'));
    ::_exit(1);
  }
}

Strings contents_of(const std::string& folder) {
  Strings lines;
  list_contents(folder, "", lines);
  return lines;
}

void Trip::take_baseline() {
  must(remove_tree(at("baseline")));
  baseline_ = std::make_unique<evidence::Baseline>(
      must(evidence::Baseline::take(must(git::repository_at(worktree)), at("baseline"))));
}

void Trip::send(const std::string& meanwhile) {
  take_baseline();
  if (!meanwhile.empty()) space.ok(meanwhile);
  send_again();
}

void Trip::send_again() {
  const auto bundle = must(open_file(at("bundle.tar"), O_RDWR | O_CREAT | O_TRUNC));
  must(transfer::write_bundle(baseline(), hidden, at("scratch"), bundle.get(), extras));
  ::lseek(bundle.get(), 0, SEEK_SET);
  for (const auto* folder : {"guest", "guest-home"}) must(remove_tree(at(folder)));
  as_owner_of(space.root(),
              [&] { return guest::unpack(at("guest"), at("state"), bundle.get(), at("guest-home")); });
}

std::string Trip::in_guest(const std::string& script) const {
  return space.ok(concat("PATH=/usr/bin:/bin; cd ", shell_quote(at("guest")), '\n', script));
}

std::string Trip::pack(const std::string& home) const {
  const auto archive = must(open_file(at("packed.tar"), O_WRONLY | O_CREAT | O_TRUNC, 0644));
  as_owner_of(space.root(), [&] { return guest::pack(at("guest"), at("state"), archive.get(), home); });
  return must(read_file(at("packed.tar")));
}

std::set<std::string> Trip::settle() const {
  const auto archive = must(open_file(at("settled.tar"), O_RDWR | O_CREAT | O_TRUNC));
  as_owner_of(space.root(), [&] { return guest::settle(at("guest"), at("state"), archive.get()); });
  ::lseek(archive.get(), 0, SEEK_SET);
  return must(transfer::paths_of(
      must(transfer::read_result(archive.get(), at("settled"), baseline(), hidden, limits))));
}

Result<> Trip::receive(std::string_view archive) {
  TRY(write_file(at("result.tar"), archive));
  TRY(remove_tree(at("lane/result")));
  const auto file = TRY(open_file(at("result.tar"), O_RDONLY));
  overlay = TRY(transfer::read_result(file.get(), at("lane/result"), baseline(), hidden, limits));
  changes = TRY(baseline().compare(overlay)).changes;
  return {};
}

Strings Trip::fetch() {
  must(receive(pack()));
  Strings lines;
  for (const auto& change : changes) lines.push_back(concat(to_text(change.kind), ' ', change.path));
  return lines;
}

Result<> Trip::apply() const {
  TRY(remove_tree(at("landed")));
  const auto scratch = TRY(TempFolder::make(at("merge-")));
  const auto merge = TRY(transfer::merge(baseline(), overlay, changes, {}, {}, scratch.path()));
  const auto conflicts = merge.with(transfer::MergedPath::Outcome::kConflict);
  if (!conflicts.empty()) return fail("conflicts at ", join(conflicts, ", "));
  return transfer::apply(worktree, merge, at("landed"), at("journal"));
}

}  // namespace lanekeep::test
