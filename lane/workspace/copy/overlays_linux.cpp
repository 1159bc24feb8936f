// Whether an overlay works depends on the kernel and on both file systems, so it is tried, in a process whose
// mounts end with it.
#include <fcntl.h>
#include <unistd.h>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/spawn.hpp"
#include "guard/kernel/layers.hpp"
#include "lane/workspace/copy/ignored_folders.hpp"

namespace lanekeep::workspace {

Result<Strings> try_overlays(const Strings& folders, const std::string& scratch) {
  auto answers = TRY(make_pipe());
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process");
  if (pid == 0) {
    // Taking a namespace apart takes a while, and nobody should wait for that.
    if (::fork() > 0) ::_exit(0);
    const auto entered = guard::enter_own_mount_namespace();
    for (std::size_t i = 0; i < folders.size(); ++i) {
      const auto layer = concat(scratch, '/', i);
      const auto mounted = entered.and_then([&]() -> Result<> {
        TRY(make_folders(layer + "/target"));
        return guard::mount_layer(folders[i], layer, TRY(open_file(layer + "/target", O_PATH)).get());
      });
      (void)write_all(answers.write.get(), concat('=', mounted ? "" : mounted.error().message, '\0'));
    }
    answers.write.reset();
    ::_exit(0);
  }
  Child child(pid);
  answers.write.reset();
  auto faults = split(TRY(read_all(answers.read.get())), '\0');
  TRY(child.wait());
  if (faults.size() != folders.size()) return fail("the process that tries an overlay was killed");
  for (auto& fault : faults) fault.erase(0, 1);
  TRY(remove_tree(scratch));
  return faults;
}

}  // namespace lanekeep::workspace
