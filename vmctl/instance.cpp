#include "vmctl/instance.hpp"

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "image/builder/layer.hpp"

namespace lanekeep::vm {
namespace {

constexpr std::size_t kLongestCause = 300;

struct Expectation {
  const char* pointer;
  const char* value;  // As JSON; "null" also stands for absent and for empty.
};

// Each of these, set otherwise, shares something of the host's.
constexpr std::array kExpectations{
    Expectation{"/plain", "true"},
    Expectation{"/mounts", "null"},
    Expectation{"/additionalDisks", "null"},
    Expectation{"/networks", "null"},
    Expectation{"/portForwards", "null"},
    Expectation{"/copyToHost", "null"},
    Expectation{"/provision", "null"},
    Expectation{"/env", "null"},
    Expectation{"/propagateProxyEnv", "false"},
    Expectation{"/hostResolver/enabled", "false"},
    Expectation{"/containerd/system", "false"},
    Expectation{"/containerd/user", "false"},
    Expectation{"/ssh/loadDotSSHPubKeys", "false"},
    Expectation{"/ssh/forwardAgent", "false"},
    Expectation{"/ssh/forwardX11", "false"},
};

std::string kernel_command_line(const Entry& entry, const image::Architecture& architecture) {
  // panic=-1 reboots at once, which ends QEMU; vz would boot again.
  // An emulated CPU speculates on nothing, and keeps poor time.
  return concat("root=/dev/vda rw rootflags=noinit_itable init=", image::kGuestInit,
                " console=", entry.vz ? "hvc0" : architecture.console, " quiet panic=", entry.vz ? "0" : "-1",
                entry.emulated ? " mitigations=off no_timer_check cryptomgr.notests" : "");
}

// The message of one line of Lima's log, if it tells of a failure. QEMU's own words pass as debug lines.
std::string failure_in(const std::string& line) {
  if (const auto json = parse_json(line); json && json->is_object()) {
    const auto message = decoding("log", [&] { return json->at("msg").get<std::string>(); }).value_or("");
    constexpr std::string_view kFromQemu = "qemu[stderr]: ";
    if (message.starts_with(kFromQemu) && !contains(message, "warning"))
      return message.substr(kFromQemu.size());
    return contains(line, R"("level":"fatal")") ? message : "";
  }
  if (constexpr std::string_view kFromKeeper = "lane-qemu: "; line.starts_with(kFromKeeper))
    return line.substr(kFromKeeper.size());
  const auto start = line.find("level=fatal msg=");
  if (start == std::string::npos) return {};
  const auto quoted = line.substr(start + 16);
  const auto json = parse_json(quoted);
  return json && json->is_string() ? json->get<std::string>() : quoted;
}

}  // namespace

std::string fill_template(std::string text, const Entry& entry, const image::Architecture& architecture) {
  // A JSON string is a YAML string.
  const std::map<std::string, std::string> values{
      {"@TYPE@", entry.vz ? "vz" : "qemu"},
      {"@PORT@", concat(entry.vz ? entry.ssh_port : 0)},
      {"@ARCH@", std::string(architecture.qemu)},
      {"@CPUS@", concat(entry.size.cpus)},
      {"@MEMORY@", concat(entry.size.memory >> 20, "MiB")},
      {"@DISK@", concat(entry.size.disk >> 20, "MiB")},
      {"@IMAGE@", json_quote(entry.layout.image() + "/disk")},
      {"@KERNEL@", json_quote(entry.layout.image() + "/kernel")},
      {"@INITRD@", json_quote(entry.layout.image() + "/initrd")},
      {"@CMDLINE@", json_quote(kernel_command_line(entry, architecture))},
      {"@BIOS@", architecture.debian == "amd64" ? "true" : "false"},
      // Left to itself, Lima passes the host's processor through, less what is known to fail on a Mac.
      {"@CPU@", json_quote(entry.emulated ? architecture.emulated_cpu : "")}};
  for (const auto& [name, value] : values) {
    for (std::size_t at = 0; (at = text.find(name, at)) != std::string::npos; at += value.size()) {
      text.replace(at, name.size(), value);
    }
  }
  return text;
}

Result<std::string> check_lima_version(std::string_view printed) {
  const auto words = split(trim(printed), ' ');
  auto found = words.empty() ? "" : words.back();
  if (found.starts_with('v')) found.erase(0, 1);
  if (parse_number(found.substr(0, found.find('.'))) >= 2U) return found;
  return fail("a VM needs Lima 2.0 or later, and limactl says '", trim(printed).substr(0, 80),
              "'; upgrade it");
}

Result<> check_instance(std::string_view listing, std::string_view type) {
  // One object a line, and nothing at all for no instance. Started without one, Lima would download its
  // default image and mount the user's home.
  const auto lines = split(listing, '\n');
  if (lines.size() != 1)
    return fail("Lima lists ", count_of(lines.size(), "instance"), " where one was made");
  const auto instance = TRY(parse_json(lines[0]));
  // Each type has a seal of its own.
  const auto sealed_type = json_quote(type);
  std::vector expectations{Expectation{"/vmType", sealed_type.c_str()}};
  expectations.insert(expectations.end(), kExpectations.begin(), kExpectations.end());
  for (const auto& [pointer, expected] : expectations) {
    const Json::json_pointer place(concat("/config", pointer));
    const auto found = instance.contains(place) && !instance.at(place).empty() ? instance.at(place) : Json();
    if (to_json_text(found) == expected) continue;
    return fail("Lima set ", pointer + 1, " to ", to_json_text(found).substr(0, kLongestCause),
                ", so the VM would not be isolated, and it was not started");
  }
  return {};
}

std::string cause_in_lima_log(std::string_view log) {
  for (const auto& line : split(log, '\n')) {
    if (const auto cause = failure_in(line); !cause.empty()) return cause.substr(0, kLongestCause);
  }
  return {};
}

std::string host_key_in(std::string_view console) {
  for (const auto& line : split(console, '\n')) {
    const auto start = line.find("lanekeep-ready ");
    if (start == std::string::npos) continue;
    // The full stop shows that the whole key has come, and the count that nothing came in between.
    const auto words = split(trim(std::string_view(line).substr(start)), ' ');
    if (words.size() == 4 && words[3] == ".") return concat(words[1], ' ', words[2]);
  }
  return {};
}

std::string panic_in(std::string_view console) {
  std::string before;
  for (const auto& line : split(console, '\n')) {
    const auto text = trim(line).substr(0, kLongestCause);
    const auto start = text.find("Kernel panic");
    if (start != std::string_view::npos) {
      return concat(text.substr(start), before.empty() ? "" : concat(" (after: ", before, ')'));
    }
    // What follows an oops is a dump of registers.
    if (!text.empty() && !text.starts_with("lanekeep-ready") && !contains(before, "Oops: ")) before = text;
  }
  return {};
}

}  // namespace lanekeep::vm
