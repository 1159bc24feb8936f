// What the ledger knows of one VM.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/sys/spawn.hpp"
#include "image/builder/oci.hpp"
#include "vmctl/qemu/layout.hpp"
#include "vmctl/qemu/lease.hpp"
#include "vmctl/settings.hpp"

namespace lanekeep::vm {

enum class State {
  kWaiting,  // For its turn. Nothing of it exists yet.
  kBooting,
  kWarming,  // Booting, to be warm.
  kWarm,     // Booted, and never used.
  kRunning,
  kKept,  // Its lane is over, but the work in it could not be copied out.
  kClosing,
};

std::string_view to_text(State state);

struct Entry {
  std::string name;
  State state = State::kWaiting;
  std::string lane;  // Empty unless it serves one.
  Moment created;
  Lease lease;
  Layout layout;
  Account account;
  std::string image;
  std::string image_digest;
  std::optional<image::Interior> interior;  // Where the agent's commands run in an OCI image.
  Size wanted;                              // Before it was capped to the host.
  Size size;
  std::string lima_version;
  bool emulated = true;
  bool vz = false;
  std::uint16_t ssh_port = 0;
  std::string qemu;  // A process token, once it has booted. With vz, that of Lima's host agent.
};

// "lane-" and twelve random hex digits.
std::string new_name();
bool is_vm_name(std::string_view name);

std::string encode(const Entry& entry);
// Fails unless the entry is that of `name`, and its folder is named after it.
Result<Entry> decode_entry(std::string_view text, std::string_view name);

// What `--json` and a run's manifest say of a VM.
nlohmann::ordered_json summary(const Entry& entry);

// Why nothing needs this VM any more, or empty while something may.
std::string reason_to_reap(const Entry& entry);

// How many VMs to keep warm, and which.
struct Pool {
  std::uint64_t count = 0;
  std::string image;
  Size wanted;
  std::chrono::milliseconds idle_time{0};  // How long a warm VM waits for a task.
  Moment deadline;                         // Each task that takes a VM puts this off.
};

std::string encode(const Pool& pool);
Result<Pool> decode_pool(std::string_view text);

}  // namespace lanekeep::vm
