// The ledger of VMs: one file each, in vms/ under lanekeep's state. A VM is in it before anything of the
// VM exists, and until nothing does. One damaged file costs no other VM its entry.
#pragma once

#include "vmctl/entry.hpp"

namespace lanekeep::vm {

struct Entries {
  std::vector<Entry> sound;  // Oldest first.
  Strings damaged;           // One message for each file that cannot be read. Such files are left alone.
};

// Holds the ledger's lock for as long as it lives, so keep it briefly.
class Ledger {
 public:
  static Result<Ledger> open(const std::string& state_folder);
  // Whether there is anything to open. Looking makes nothing.
  static bool exists(const std::string& state_folder);

  [[nodiscard]] Result<Entries> entries() const;
  // Fails with ENOENT where there is no such VM.
  [[nodiscard]] Result<Entry> find(const std::string& name) const;
  // Also passes the lease on to a VM that exists.
  Result<> save(const Entry& entry);
  Result<> erase(const std::string& name);

  // With a count of 0 where there is none.
  [[nodiscard]] Result<Pool> pool() const;
  Result<> save(const Pool& pool);

 private:
  Ledger(std::string folder, UniqueFd lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}
  [[nodiscard]] std::string file_of(std::string_view name) const {
    return concat(folder_, '/', name, ".json");
  }

  std::string folder_;
  UniqueFd lock_;
};

}  // namespace lanekeep::vm
