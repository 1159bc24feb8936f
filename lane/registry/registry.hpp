// Every lane of this user's: its state, and the paths that it holds.
//
// lane/registry/ is the database of lanes and approvals, and has nothing to do with package registries. It
// trusts lanekeep's state folder, which no lane can see.
#pragma once

#include "common/host/notice.hpp"
#include "common/sys/unique_fd.hpp"
#include "lane/registry/database.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::registry {

// Held for as long as a lane runs. The kernel lets go of it when the holder dies, however that happens.
struct Lease {
  UniqueFd lock;
};

// Says why a lane may not start beside `holder`, if so.
using Objection = std::function<Result<>(const Lane& holder)>;

// For a second process. The lane counts as running until that has ended too.
Result<UniqueFd> share_lease(const LaneFolder& folder);

class Registry {
 public:
  // Opens the registry in lanekeep's state folder, making both if need be. Lanes whose `lane` process
  // has died become failed.
  static Result<Registry> open();

  [[nodiscard]] const std::string& state_folder() const { return state_folder_; }
  // For a lane that is not at hand. One that is knows its own folder.
  [[nodiscard]] std::string folder_of(const std::string& name) const;

  // Enters a running lane and makes its folder, unless there is an objection from a lane that holds paths
  // in the same repository. Of racing calls, each sees all that came before it.
  Result<Lease> begin(const Lane& lane, const Objection& objection);
  // The same for a lane that has ended, and has not changed since `lane` was read.
  Result<Lease> begin_again(const Lane& lane, const Objection& objection);
  // Within a transaction: asks about each lane of its repository, but itself, that is running or ready.
  Result<> check_holders(const Lane& lane, const Objection& objection);
  // From now on `last` means this lane.
  Result<> make_latest(const std::string& name);
  Result<> save(const Lane& lane);
  // A lane in place has begun, so the ready one before it can no longer land on its own.
  Result<> supersede_before(const Lane& lane);
  // Removes the entry and the lane's own folder.
  Result<> remove(const std::string& name);

  [[nodiscard]] Result<bool> has(const std::string& name);
  // By exact name, or `last` for the latest lane of the repository around the current folder.
  Result<Lane> find(const std::string& name);
  // Newest first; of every repository when `repository` is empty.
  Result<std::vector<Lane>> list(const std::string& repository);
  // The `lane` process that holds a running lane's lease.
  [[nodiscard]] std::optional<pid_t> runner_of(const std::string& name) const;
  // If only the second process is left, which fetches the lane's work, waits for it and returns true.
  Result<bool> await_rescue(const std::string& name, const Notify& notify);

  Database& database() { return database_; }

 private:
  Registry(std::string state_folder, Database database)
      : state_folder_(std::move(state_folder)), database_(std::move(database)) {}
  Result<std::vector<Lane>> select(std::string_view condition, const Strings& values);
  Result<> fail_crashed_lanes();

  std::string state_folder_;
  Database database_;
  std::string leased_;  // A process cannot see its own POSIX lock, and would drop it by looking.
};

// Letters, digits, `.`, `_` and `-`, starting with a letter or digit; at most 64; not `last`.
Result<> validate_name(std::string_view name);

}  // namespace lanekeep::registry
