// libgit2, loaded on first use.
//
// Linking it would tax every run, though most never call it: a third of the cost is the dynamic loader
// (Debian's build brings Kerberos, libssh2 and two TLS libraries), and the rest is git_libgit2_init parsing
// every CA certificate on the machine. It is needed only once a change has to be shown.
#pragma once

#include <optional>

#include <future>
#include "evidence/tree/files.hpp"

namespace lanekeep::evidence {

// A SHA-1 object store. It is opened without its repository, so no config is read and no owner is checked.
class ObjectStore {
 public:
  explicit ObjectStore(const std::string& objects_folder);
  // Nothing if libgit2 cannot give it, or if it is longer than `limit`.
  [[nodiscard]] std::optional<std::string> read(std::string_view id, std::size_t limit) const;

 private:
  std::shared_ptr<void> store_;
};

// Loads it in another thread, for a caller that is about to wait and will then need it. The future's
// destructor waits for that thread.
std::future<void> load_libgit2_meanwhile();

// The hunks of a unified diff.
Result<std::string> diff_hunks(std::string_view before, std::string_view after);

}  // namespace lanekeep::evidence
