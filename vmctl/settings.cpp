#include "vmctl/settings.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/system.hpp"
#include "common/sys/units.hpp"

namespace lanekeep::vm {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kLeastMemory = 256 * kMiB;

Result<std::uint64_t> parse_count(std::string_view text) {
  if (const auto number = parse_number(text)) return *number;
  return fail("'", text, "' is not a whole number");
}

template <typename Value, typename Parse>
Result<> set_parsed(std::string_view name, std::string_view text, const Parse& parse, Value& value) {
  if (trim(text).empty()) return {};
  const auto parsed = parse(trim(text));
  if (!parsed) return fail(name, ": ", parsed.error().message);
  if (*parsed == Value{}) return fail(name, " must be more than 0; leave it out for the default");
  value = *parsed;
  return {};
}

}  // namespace

Result<> set_count(std::string_view name, std::string_view text, std::uint64_t& value) {
  return set_parsed(name, text, parse_count, value);
}

Result<> set_size(std::string_view name, std::string_view text, std::uint64_t& value) {
  return set_parsed(name, text, parse_size, value);
}

Result<> set_time(std::string_view name, std::string_view text, std::chrono::milliseconds& value) {
  return set_parsed(name, text, parse_duration, value);
}

Result<Settings> read_settings(const Environment& environment) {
  Settings settings;
  const auto read = [&](const char* name, const auto& set, auto& value) {
    return set(name, variable(environment, name), value);
  };
  TRY(read("LANEKEEP_VM_CPUS", set_count, settings.size.cpus));
  TRY(read("LANEKEEP_VM_MEMORY", set_size, settings.size.memory));
  TRY(read("LANEKEEP_VM_DISK", set_size, settings.size.disk));
  TRY(read("LANEKEEP_VM_TIMEOUT", set_time, settings.time));
  TRY(read("LANEKEEP_VM_BOOT_TIMEOUT", set_time, settings.boot_time));
  TRY(read("LANEKEEP_VM_COPY_OUT", set_size, settings.copy_out));
  TRY(read("LANEKEEP_VM_MAX", set_count, settings.most_vms));
  if (const auto folder = variable(environment, "LANEKEEP_VM_FOLDER"); !folder.empty()) {
    settings.parent_folder = TRY(resolve_path(folder));
  }
  settings.user = variable(environment, "LANEKEEP_VM_USER");
  const auto type = to_lower(trim(variable(environment, "LANEKEEP_VM_TYPE")));
  if (!type.empty() && type != "qemu" && type != "vz")
    return fail("LANEKEEP_VM_TYPE is '", type, "'; give qemu or vz");
  settings.vz = type == "vz";
  return settings;
}

Size size_for(const wire::Limits& limits, const Settings& settings) {
  return {.cpus = limits.cpus != 0 ? limits.cpus : settings.size.cpus,
          .memory = limits.memory != 0 ? limits.memory : settings.size.memory,
          .disk = limits.disk != 0 ? limits.disk : settings.size.disk};
}

Size host_capacity(const std::string& parent_folder) {
  struct statvfs space {};
  const bool known = ::statvfs(parent_folder.c_str(), &space) == 0;
  const auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  // The host keeps a quarter of its memory and a tenth of its free disk.
  return {.cpus = usable_cpus(),
          .memory = memory / 4 * 3,
          .disk = known ? space.f_bavail * space.f_frsize / 10 * 9 : UINT64_MAX};
}

Result<Size> fit(const Size& wanted, const Size& capacity, std::uint64_t image_size) {
  const Size size{.cpus = std::min(wanted.cpus, capacity.cpus),
                  .memory = std::min(wanted.memory, capacity.memory) / kMiB * kMiB,
                  .disk = std::min(wanted.disk, capacity.disk) / kMiB * kMiB};
  if (size.memory < kLeastMemory) {
    return fail("a VM cannot boot in ", format_size(std::min(wanted.memory, capacity.memory)),
                " of memory; give it ", format_size(kLeastMemory), " or more");
  }
  if (wanted.disk < image_size) {
    return fail("a disk of ", format_size(wanted.disk), " cannot hold the image; give the VM ",
                format_size(image_size), " or more");
  }
  if (size.disk < image_size) {
    return fail("a VM needs ", format_size(image_size), " of disk and the host can spare ",
                format_size(capacity.disk), "; free some, or set LANEKEEP_VM_FOLDER");
  }
  return size;
}

std::string describe(const Size& size) {
  return concat(count_of(size.cpus, "CPU"), ", ", format_size(size.memory), " memory, ",
                format_size(size.disk), " disk");
}

}  // namespace lanekeep::vm
