#include "vmctl/qemu/lease.hpp"

#include "vmctl/qemu/process.hpp"

namespace lanekeep::vm {
namespace {

constexpr std::string_view kLeaseHeader = "lanekeep-lease-1";

}  // namespace

Moment now() { return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()); }

std::string encode(const Lease& lease) {
  return concat(kLeaseHeader, ' ', lease.deadline.time_since_epoch().count(), ' ', lease.owner, '\n');
}

Result<Lease> decode_lease(std::string_view text) {
  const auto words = split(trim(text), ' ');
  const auto deadline = words.size() < 2 ? std::nullopt : parse_number(words[1]);
  if (!deadline || words[0] != kLeaseHeader) return fail("its lease cannot be read");
  return Lease{Moment(std::chrono::milliseconds(*deadline)), words.size() > 2 ? words[2] : ""};
}

std::string lapse_of(const Lease& lease) {
  if (now() >= lease.deadline) return "its lifetime is over";
  if (!lease.owner.empty() && has_ended(lease.owner)) return kOwnerHasEnded;
  return {};
}

}  // namespace lanekeep::vm
