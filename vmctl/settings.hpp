// How large a VM is, and how many there may be.
#pragma once

#include "common/sys/result.hpp"
#include "common/wire/boundary.hpp"

namespace lanekeep::vm {

struct Size {
  std::uint64_t cpus = 4;
  std::uint64_t memory = std::uint64_t{8} << 30;
  std::uint64_t disk = std::uint64_t{30} << 30;
  bool operator==(const Size&) const = default;
};

// The defaults, each of which a variable can change.
struct Settings {
  Size size;
  std::chrono::milliseconds time = std::chrono::minutes(60);
  std::chrono::milliseconds boot_time = std::chrono::minutes(5);
  std::uint64_t copy_out = std::uint64_t{256} << 20;
  std::uint64_t most_vms = 2;
  // Not in lanekeep's state: the VM's account must reach it, and its sockets need short paths.
  std::string parent_folder = "/var/tmp";
  std::string user;  // Root's VMs run as this account; empty for lanekeep's own.
  bool vz = false;   // Lima runs VMs with Apple's Virtualization framework, and not with QEMU.
};

Result<Settings> read_settings(const Environment& environment);

// Each sets `value` from the text of the flag or variable `name`, unless that is empty. 0 is refused.
Result<> set_count(std::string_view name, std::string_view text, std::uint64_t& value);
Result<> set_size(std::string_view name, std::string_view text, std::uint64_t& value);
Result<> set_time(std::string_view name, std::string_view text, std::chrono::milliseconds& value);

// `limits`, with the default for each that is 0.
Size size_for(const wire::Limits& limits, const Settings& settings);

// What this host can give one VM.
Size host_capacity(const std::string& parent_folder);

// `wanted`, capped to `capacity`. Fails where too little is left to boot an image of `image_size` bytes.
Result<Size> fit(const Size& wanted, const Size& capacity, std::uint64_t image_size);

// "2 CPUs, 8 GiB memory, 30 GiB disk".
std::string describe(const Size& size);

}  // namespace lanekeep::vm
