#include "guard/kernel/mounts.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "guard/kernel/mount_calls.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

// What is made for the lane is made on a tmpfs, the stage, and bound from there. The stage covers a folder
// that every system has and no view shows. Relative paths below are on the stage.
constexpr const char* kStage = "/dev/pts";
constexpr const char* kRootFolder = "root";
constexpr const char* kScratchFolder = "scratch";

// The kernel asks only for root's uid, not for a capability, before it lets these be read.
constexpr std::array<std::string_view, 9> kRootOnlyInProc{"keys",       "kpagecgroup",  "kpagecount",
                                                          "kpageflags", "pagetypeinfo", "slabinfo",
                                                          "timer_list", "vmallocinfo",  "sched_debug"};

Result<> mount_new(const char* type, const std::string& target, unsigned long flags,
                   const std::string& options) {
  if (::mount(type, target.c_str(), type, flags | MS_NOSUID, options.c_str()) != 0) {
    return fail_errno("cannot mount the lane's ", type);
  }
  return {};
}

Result<> make_node(const std::string& path, bool folder) {
  if (folder) return make_folders(path, 0755);
  const auto make = [&] { return ::mknod(path.c_str(), S_IFREG | 0444, 0) == 0 || errno == EEXIST; };
  if (make()) return {};
  TRY(make_folders(parent_of(path), 0755));
  if (!make()) return fail_errno("cannot make ", path);
  return {};
}

class Builder {
 public:
  Builder(const Layout& layout, const MountOptions& options) : layout_(layout), options_(options) {}

  Result<std::vector<GitCopy>> enter() {
    TRY(set_stage());
    for (const auto& [path, entry] : layout_.view.entries()) {
      if (auto added = add(path, entry); !added) {
        return tl::unexpected(
            Error{concat("cannot show ", path, " to the lane: ", added.error().message), added.error().code});
      }
    }
    // The old root ends up on top of the new one, from where it can be dropped.
    if (::chdir(kRootFolder) != 0 || ::syscall(SYS_pivot_root, ".", ".") != 0 ||
        ::umount2(".", MNT_DETACH) != 0 || ::chdir("/") != 0) {
      return fail_errno("cannot enter the lane's root folder");
    }
    return std::move(copies_);
  }

 private:
  Result<> set_stage() {
    if (::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0)
      return fail_errno("cannot detach from the host's mounts");
    TRY(mount_new("tmpfs", kStage, MS_NODEV, "mode=755"));
    if (::chdir(kStage) != 0) return fail_errno("cannot enter ", kStage);
    TRY(make_folders(kScratchFolder, 0755));
    if (const auto size = options_.scratch_size; size != 0)
      TRY(mount_new("tmpfs", kScratchFolder, MS_NODEV, concat("size=", size)));
    // Mount points are made through `skeleton`, since the lane's root is read-only from the start.
    TRY(make_folders(backing_[""] = "skeleton", 0755));
    TRY(make_folders(kRootFolder, 0755));
    pins_ = folders_to_pin(layout_.view);
    return bind_by_name("skeleton", kRootFolder, Access::kReadOnly);
  }

  static Result<> bind(const std::string& source, const std::string& target, Access access) {
    return attach_tree(TRY(clone_tree(AT_FDCWD, source, access)).get(), AT_FDCWD, kRootFolder + target);
  }

  // For a source on the stage or in the system. Only a target among the user's files needs `bind`'s care.
  [[nodiscard]] Result<> bind_trusted(const std::string& source, const std::string& target,
                                      Access access) const {
    const auto* outer = layout_.view.enclosing(target);
    if (outer != nullptr && !(outer->second.system && parent_of(target) == "/etc"))
      return bind(source, target, access);
    return bind_by_name(source, kRootFolder + target, access);
  }

  [[nodiscard]] Result<> show(const std::string& path, const Entry& entry, Access access) const {
    if (const auto ready = options_.ready.find(path); ready != options_.ready.end())
      return attach_tree(ready->second, AT_FDCWD, kRootFolder + path);
    return entry.system ? bind_trusted(entry.source, path, access) : bind(entry.source, path, access);
  }

  // Where `path` can be made: on the stage, and never among the host's files. Empty if it lies among those.
  [[nodiscard]] std::string place_for(const std::string& path) const {
    const auto* outer = layout_.view.enclosing(path);
    const auto found = backing_.find(outer == nullptr ? "" : outer->first);
    return found == backing_.end() ? "" : found->second + path.substr(found->first.size());
  }

  Result<std::string> new_backing(const std::string& path, const Entry& entry) {
    auto backing = concat(entry.kind == Kind::kScratch ? concat(kScratchFolder, '/') : "", ++made_);
    TRY(make_node(backing, entry.folder));
    if (entry.folder) backing_[path] = backing;
    return backing;
  }

  Result<> add(const std::string& path, const Entry& entry) {
    const auto place = place_for(path);
    if (entry.kind == Kind::kLink) return place.empty() ? Result<>() : add_link(place, entry.source);
    if (entry.kind == Kind::kGenerated) return add_generated(path, place, entry.source);
    if (!place.empty()) TRY(make_node(place, entry.folder));
    switch (entry.kind) {
      case Kind::kReadOnly:
        return show(path, entry, Access::kReadOnly);
      case Kind::kDevice:
        return show(path, entry, Access::kDevice);
      case Kind::kWritable:
        return add_writable(path, entry);
      case Kind::kScratch: {
        const auto backing = TRY(new_backing(path, entry));
        ::chmod(backing.c_str(), is_within(path, "/lane") ? 0700 : 01777);
        return bind_trusted(backing, path, Access::kWritable);
      }
      case Kind::kGitFolder: {
        const auto backing = TRY(new_backing(path, entry));
        const auto ready = options_.ready.find(path);
        const auto way = ready == options_.ready.end() ? path : concat("/proc/self/fd/", ready->second);
        copies_.push_back(TRY(GitCopy::make(layout_, path, way, backing)));
        return bind(backing, path, Access::kReadOnly);
      }
      case Kind::kTerminals:
        return mount_new("devpts", kRootFolder + path, MS_NOEXEC, "ptmxmode=666,mode=620");
      case Kind::kQueues:
        // This fails on a kernel without them, or with no IPC namespace, and then there is nothing to show.
        ::mount("mqueue", (kRootFolder + path).c_str(), "mqueue", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr);
        return {};
      case Kind::kEngineData:
        return bind(entry.source, path, Access::kAsItIs);
      case Kind::kDeviceFacts:
        return mount_new("sysfs", kRootFolder + path, MS_NODEV | MS_NOEXEC, "");
      case Kind::kProcesses:
        return add_processes();
      default:
        return bind(TRY(new_backing(path, entry)), path, Access::kReadOnly);
    }
  }

  static Result<> add_link(const std::string& place, const std::string& content) {
    if (::symlink(content.c_str(), place.c_str()) == 0) return {};
    TRY(make_folders(parent_of(place), 0755));
    if (::symlink(content.c_str(), place.c_str()) != 0) return fail_errno("cannot make a symlink");
    return {};
  }

  Result<> add_generated(const std::string& path, const std::string& place, const std::string& content) {
    if (!place.empty()) {
      TRY(make_folders(parent_of(place), 0755));
      return write_file(place, content, 0644);
    }
    const auto backing = concat(++made_);
    TRY(write_file(backing, content, 0644));
    return bind_trusted(backing, path, Access::kReadOnly);
  }

  // A mount point cannot be renamed, so a folder above a protected path is made one. But files cannot be
  // renamed across a mount point either, so these mounts are then covered by a second, plain one: the kernel
  // still counts them. A nested mount namespace could shed covered mounts, so there they stay on top.
  Result<> add_writable(const std::string& path, const Entry& entry) {
    const auto access = options_.engine ? Access::kAsItIs : Access::kWritable;
    TRY(show(path, entry, access));
    bool pinned = false;
    for (const auto& pin : pins_) {
      if (layout_.view.governing(pin)->first != path) continue;
      TRY(bind(kRootFolder + pin, pin, access));
      pinned = true;
    }
    if (pinned && !options_.nesting) return bind(entry.source, path, access);
    return {};
  }

  Result<> add_processes() {
    const auto proc = concat(kRootFolder, "/proc");
    if (options_.own_processes) {
      TRY(mount_new("proc", proc, MS_NODEV | MS_NOEXEC, ""));
    } else {
      TRY(bind("/proc", "/proc", Access::kWritable));
    }
    return options_.cover_proc ? cover_machine_files(proc) : Result<>();
  }

  // Root's uid alone may write /proc/sys and /proc/sysrq-trigger, or change any entry's mode for the whole
  // machine. So all but the processes' own folders is bound from a read-only copy.
  static Result<> cover_machine_files(const std::string& proc) {
    TRY(make_node("proc", true));
    TRY(make_node("empty", false));
    TRY(bind_by_name("empty", "empty", Access::kReadOnly));
    TRY(bind_by_name(proc, "proc", Access::kReadOnly));
    for (const auto& [name, type] : TRY(list_or_fail(proc))) {
      if (type == DT_LNK || parse_number(name)) continue;
      const auto source = std::ranges::count(kRootOnlyInProc, name) != 0 ? "empty" : "proc/" + name;
      if (::mount(source.c_str(), path_join(proc, name).c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0) {
        return fail_errno("cannot make /proc/", name, " read-only");
      }
    }
    return {};
  }

  const Layout& layout_;
  const MountOptions& options_;
  std::map<std::string, std::string> backing_;  // For each folder made for the lane, its path on the stage.
  Strings pins_;
  std::vector<GitCopy> copies_;
  int made_ = 0;
};

}  // namespace

Result<std::vector<GitCopy>> enter_view(const Layout& layout, const MountOptions& options) {
  const auto mask = ::umask(022);
  auto entered = Builder(layout, options).enter();
  ::umask(mask);
  return entered;
}

}  // namespace lanekeep::guard
