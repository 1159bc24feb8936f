// All the VMs of one state folder: getting one, closing one, keeping some warm, and clearing up.
//
// vmctl/ drives Lima: it boots, seals, reaches and removes VMs. It trusts Lima, QEMU and its own ledger,
// though it checks the seal at every start. It trusts nothing that a guest writes.
#pragma once

#include "vmctl/boot.hpp"
#include "vmctl/ledger.hpp"

namespace lanekeep::vm {

struct Task {
  std::string lane;
  std::chrono::milliseconds lifetime{0};  // From when the VM is ready.
  std::string owner;                      // See Lease.
};

struct Acquired {
  Entry entry;
  bool was_warm = false;
};

struct Reaped {
  std::vector<std::pair<std::string, std::string>> removed;  // Each VM's name, and why it went.
  Strings problems;
};

class Fleet {
 public:
  static Result<Fleet> open(Notify notify);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  // An empty `image_name` is the user's usual image.
  [[nodiscard]] Result<Blueprint> blueprint(const std::string& image_name, const Size& wanted,
                                            image::Needs needs = {}) const;

  // A VM that nothing has used: a warm one, or else a new one, when its turn comes. Reaps first.
  [[nodiscard]] Result<Acquired> acquire(const Blueprint& blueprint, const Task& task) const;
  // False if there was no such VM.
  Result<bool> close(const std::string& name) const;  // NOLINT(modernize-use-nodiscard)
  // The VM now lives until the process `other` has ended as well.
  [[nodiscard]] Result<> add_owner(const std::string& name, pid_t other) const;
  // Lets a lane's VM outlive the lane.
  [[nodiscard]] Result<> keep(const std::string& name, std::chrono::milliseconds lifetime) const;

  [[nodiscard]] Result<Entries> list() const;
  // A VM that takes commands. A warm one does not, since it must reach its task unused.
  [[nodiscard]] Result<Entry> find_running(const std::string& name) const;

  // Removes each VM whose owner, lifetime or machine has ended.
  [[nodiscard]] Result<Reaped> reap() const;
  // As `reap`, but gives notice of what it did, and never fails.
  void reap_aloud() const;

  // Closes the warm VMs that `pool` has no use for. A count of 0 ends the pool.
  [[nodiscard]] Result<> set_pool(const Pool& pool, const std::string& image_digest) const;
  // Boots VMs until the pool is full or there is no room.
  [[nodiscard]] Result<> fill_pool() const;
  // The warm VMs, once none is still booting.
  [[nodiscard]] Result<std::vector<Entry>> await_pool() const;

 private:
  static constexpr int kTurnTickMilliseconds = 200;

  Fleet() = default;
  [[nodiscard]] Result<Entry> new_entry(const Blueprint& blueprint, State state) const;
  Result<Acquired> await_turn(Entry& entry, const Task& task) const;
  Result<> boot_as(Entry& entry, const Blueprint& blueprint, State state, const Task& task) const;
  // Closes the VM if `condition` holds of it while the ledger is locked.
  Result<bool> close_if(const std::string& name, const std::function<bool(const Entry&)>& condition) const;
  void keep_logs_of(const Entry& entry) const;
  [[nodiscard]] tl::unexpected<Error> abandon(const std::string& name, Error original) const;
  void refill_later() const;

  Notify notify_;
  Install install_;
  std::string state_folder_;
  Settings settings_;
  std::string self_;  // This process's token.
};

}  // namespace lanekeep::vm
