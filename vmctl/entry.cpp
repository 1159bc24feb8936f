#include "vmctl/entry.hpp"

#include "common/host/digest.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "vmctl/qemu/process.hpp"

namespace lanekeep::vm {
namespace {

constexpr int kRecordVersion = 1;
constexpr std::string_view kNamePrefix = "lane-";
constexpr std::array<std::string_view, 7> kStateNames{"waiting", "booting", "warming", "warm",
                                                      "running", "kept",    "closing"};

Json size_json(const Size& size) {
  return {{"cpus", size.cpus}, {"memory", size.memory}, {"disk", size.disk}};
}
Size size_from(const Json& json) { return {json.at("cpus"), json.at("memory"), json.at("disk")}; }
Moment moment_from(const Json& json) { return Moment(std::chrono::milliseconds(json.get<std::int64_t>())); }

Result<Json> parse_versioned(std::string_view text) {
  auto json = TRY(parse_json(text));
  const auto stored = TRY(decoding("entry", [&] { return json.at("version").get<int>(); }));
  if (stored == kRecordVersion) return json;
  return fail("it is of version ", stored, ", and this lane reads version ", kRecordVersion);
}

}  // namespace

std::string_view to_text(State state) { return kStateNames.at(static_cast<std::size_t>(state)); }

std::string new_name() { return concat(kNamePrefix, random_hex(6)); }

bool is_vm_name(std::string_view name) {
  return name.starts_with(kNamePrefix) && name.size() == kNamePrefix.size() + 12 &&
         name.find_first_not_of("0123456789abcdef", kNamePrefix.size()) == std::string_view::npos;
}

std::string encode(const Entry& entry) {
  return to_json_text({{"version", kRecordVersion},
                       {"name", entry.name},
                       {"state", to_text(entry.state)},
                       {"lane", entry.lane},
                       {"created", entry.created.time_since_epoch().count()},
                       {"deadline", entry.lease.deadline.time_since_epoch().count()},
                       {"owner", entry.lease.owner},
                       {"folder", entry.layout.folder},
                       {"uid", entry.account.uid},
                       {"gid", entry.account.gid},
                       {"image", entry.image},
                       {"image_digest", entry.image_digest},
                       {"interior", entry.interior ? image::encode(*entry.interior) : Json()},
                       {"wanted", size_json(entry.wanted)},
                       {"size", size_json(entry.size)},
                       {"lima", entry.lima_version},
                       {"emulated", entry.emulated},
                       {"vz", entry.vz},
                       {"ssh_port", entry.ssh_port},
                       {"qemu", entry.qemu}},
                      2) +
         '\n';
}

Result<Entry> decode_entry(std::string_view text, std::string_view name) {
  const auto json = TRY(parse_versioned(text));
  auto entry = TRY(decoding("entry", [&] {
    Entry read{.state = enum_from<State>(kStateNames, json.at("state")),
               .created = moment_from(json.at("created")),
               .account = {json.at("uid"), json.at("gid")},
               .wanted = size_from(json.at("wanted")),
               .size = size_from(json.at("size"))};
    read.lease.deadline = moment_from(json.at("deadline"));
    json.at("name").get_to(read.name);
    json.at("lane").get_to(read.lane);
    json.at("owner").get_to(read.lease.owner);
    json.at("folder").get_to(read.layout.folder);
    json.at("image").get_to(read.image);
    json.at("image_digest").get_to(read.image_digest);
    if (const auto interior = json.value("interior", Json()); !interior.is_null())
      read.interior = image::decode_interior(interior);
    json.at("lima").get_to(read.lima_version);
    json.at("emulated").get_to(read.emulated);
    read.vz = json.value("vz", false);
    json.at("ssh_port").get_to(read.ssh_port);
    json.at("qemu").get_to(read.qemu);
    return read;
  }));
  // Closing a VM removes this folder and kills what runs in it, so it must be able to be nothing else.
  const auto& folder = entry.layout.folder;
  if (entry.name != name || !is_vm_name(name) || !folder.starts_with('/') ||
      !folder.ends_with(concat('/', name)) || entry.account.uid == 0) {
    return fail("it does not describe a VM of that name");
  }
  return entry;
}

Json summary(const Entry& entry) {
  return {{"name", entry.name},
          {"state", to_text(entry.state)},
          {"lane", entry.lane.empty() ? Json() : Json(entry.lane)},
          {"created", timestamp(entry.created)},
          {"ends", timestamp(entry.lease.deadline)},
          {"image", {{"name", entry.image}, {"digest", entry.image_digest}}},
          {"cpus", entry.size.cpus},
          {"memory", entry.size.memory},
          {"disk", entry.size.disk},
          {"emulated", entry.emulated},
          {"type", entry.vz ? "vz" : "qemu"},
          {"lima", entry.lima_version},
          {"folder", entry.layout.folder}};
}

std::string reason_to_reap(const Entry& entry) {
  if (auto lapse = lapse_of(entry.lease); !lapse.empty()) return lapse;
  // A lane that is alive closes its own VM, once it has read from the console why it stopped.
  if (entry.lane.empty() || entry.lease.owner.empty()) {
    if (!entry.qemu.empty() && has_ended(entry.qemu) && entry.state != State::kClosing)
      return "it has stopped";
  }
  return {};
}

std::string encode(const Pool& pool) {
  return to_json_text({{"version", kRecordVersion},
                       {"count", pool.count},
                       {"image", pool.image},
                       {"wanted", size_json(pool.wanted)},
                       {"idle_time", pool.idle_time.count()},
                       {"deadline", pool.deadline.time_since_epoch().count()}},
                      2) +
         '\n';
}

Result<Pool> decode_pool(std::string_view text) {
  const auto json = TRY(parse_versioned(text));
  return decoding("entry", [&] {
    Pool pool{.count = json.at("count"),
              .wanted = size_from(json.at("wanted")),
              .idle_time = std::chrono::milliseconds(json.at("idle_time").get<std::int64_t>()),
              .deadline = moment_from(json.at("deadline"))};
    json.at("image").get_to(pool.image);
    return pool;
  });
}

}  // namespace lanekeep::vm
