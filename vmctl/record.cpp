#include "vmctl/record.hpp"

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

std::string encode(const Record& record) {
  return to_json_text({{"version", kRecordVersion},
                       {"name", record.name},
                       {"state", to_text(record.state)},
                       {"lane", record.lane},
                       {"created", record.created.time_since_epoch().count()},
                       {"deadline", record.lease.deadline.time_since_epoch().count()},
                       {"owner", record.lease.owner},
                       {"folder", record.layout.folder},
                       {"uid", record.account.uid},
                       {"gid", record.account.gid},
                       {"image", record.image},
                       {"image_digest", record.image_digest},
                       {"wanted", size_json(record.wanted)},
                       {"size", size_json(record.size)},
                       {"lima", record.lima_version},
                       {"emulated", record.emulated},
                       {"ssh_port", record.ssh_port},
                       {"qemu", record.qemu}},
                      2) +
         '\n';
}

Result<Record> decode_record(std::string_view text, std::string_view name) {
  const auto json = TRY(parse_versioned(text));
  auto record = TRY(decoding("entry", [&] {
    Record read{.state = enum_from<State>(kStateNames, json.at("state")),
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
    json.at("lima").get_to(read.lima_version);
    json.at("emulated").get_to(read.emulated);
    json.at("ssh_port").get_to(read.ssh_port);
    json.at("qemu").get_to(read.qemu);
    return read;
  }));
  // Closing a VM removes this folder and kills what runs in it, so it must be able to be nothing else.
  const auto& folder = record.layout.folder;
  if (record.name != name || !is_vm_name(name) || !folder.starts_with('/') ||
      !folder.ends_with(concat('/', name)) || record.account.uid == 0) {
    return fail("it does not describe a VM of that name");
  }
  return record;
}

Json summary(const Record& record) {
  return {{"name", record.name},
          {"state", to_text(record.state)},
          {"lane", record.lane.empty() ? Json() : Json(record.lane)},
          {"created", timestamp(record.created)},
          {"ends", timestamp(record.lease.deadline)},
          {"image", {{"name", record.image}, {"digest", record.image_digest}}},
          {"cpus", record.size.cpus},
          {"memory", record.size.memory},
          {"disk", record.size.disk},
          {"emulated", record.emulated},
          {"lima", record.lima_version},
          {"folder", record.layout.folder}};
}

std::string reason_to_reap(const Record& record) {
  if (auto lapse = lapse_of(record.lease); !lapse.empty()) return lapse;
  // A lane that is alive closes its own VM, once it has read from the console why it stopped.
  if (record.lane.empty() || record.lease.owner.empty()) {
    if (!record.qemu.empty() && has_ended(record.qemu) && record.state != State::kClosing)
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
