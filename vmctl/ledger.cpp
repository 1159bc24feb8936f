#include "vmctl/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "common/sys/absence.hpp"
#include "common/sys/folder.hpp"

namespace lanekeep::vm {
namespace {

constexpr std::size_t kLongestEntry = 1 << 16;
constexpr std::string_view kPoolName = "pool";

tl::unexpected<Error> damaged_entry(const std::string& file, const Error& cause) {
  return fail("the VM ledger's ", file, " is damaged, and is left as it is (", cause.message,
              "); mend it or move it away");
}

}  // namespace

Result<Ledger> Ledger::open(const std::string& state_folder) {
  auto folder = state_folder + "/vms";
  TRY(make_folders(folder));
  auto lock = TRY(open_file(folder, O_RDONLY | O_DIRECTORY));
  while (::flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) return fail_errno("cannot lock ", folder);
  }
  return Ledger(std::move(folder), std::move(lock));
}

// Where that cannot be told, `open` says why.
bool Ledger::exists(const std::string& state_folder) {
  return is_present(state_folder + "/vms").value_or(true);
}

Result<Entries> Ledger::entries() const {
  Entries entries;
  for (const auto& file : TRY(list_folder(folder_))) {
    // With the lock held, a draft can only be what a killed writer left.
    if (contains(file, ".json.draft-")) TRY(remove_tree(concat(folder_, '/', file)));
    const auto name = file.substr(0, file.rfind(".json"));
    if (!file.ends_with(".json") || !is_vm_name(name)) continue;
    if (auto entry = find(name)) {
      entries.sound.push_back(std::move(*entry));
    } else {
      entries.damaged.push_back(entry.error().message);
    }
  }
  if (const auto wanted_pool = pool(); !wanted_pool) entries.damaged.push_back(wanted_pool.error().message);
  std::ranges::stable_sort(entries.sound, {}, &Entry::created);
  return entries;
}

Result<Entry> Ledger::find(const std::string& name) const {
  if (!is_vm_name(name) || !TRY(is_present(file_of(name)))) {
    return tl::unexpected(Error{concat("there is no VM '", name, "'; see `lane vm list`"), ENOENT});
  }
  const auto text = read_file(file_of(name), kLongestEntry);
  auto entry = text.and_then([&](const std::string& read) { return decode_entry(read, name); });
  if (!entry) return damaged_entry(file_of(name), entry.error());
  return entry;
}

Result<> Ledger::save(const Entry& entry) {
  if (TRY(is_present(file_of(entry.name)))) TRY(find(entry.name));
  TRY(write_file_atomic(file_of(entry.name), encode(entry)));
  if (entry.state == State::kClosing || !TRY(is_present(entry.layout.lease()))) return {};
  return write_file_atomic(entry.layout.lease(), encode(entry.lease), 0644);
}

Result<> Ledger::erase(const std::string& name) { return remove_tree(file_of(name)); }

Result<Pool> Ledger::pool() const {
  const auto file = file_of(kPoolName);
  if (!TRY(is_present(file))) return Pool{};
  auto wanted_pool = read_file(file, kLongestEntry).and_then(decode_pool);
  if (!wanted_pool) return damaged_entry(file, wanted_pool.error());
  if (now() >= wanted_pool->deadline) return Pool{};
  return wanted_pool;
}

Result<> Ledger::save(const Pool& wanted_pool) {
  TRY(pool());
  if (wanted_pool.count == 0) return remove_tree(file_of(kPoolName));
  return write_file_atomic(file_of(kPoolName), encode(wanted_pool));
}

}  // namespace lanekeep::vm
