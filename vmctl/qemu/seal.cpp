#include "vmctl/qemu/seal.hpp"

#include <algorithm>
#include <array>

namespace lanekeep::vm {
namespace {

// With `restrict`, QEMU's own network stack answers the guest with a reset, and passes nothing on.
constexpr std::string_view kSeal = ",restrict=on,ipv6=off";

struct Opening {
  std::string_view option;
  std::string_view value_holds;
  std::string_view reason;
};

constexpr std::array kOpenings{
    Opening{"-virtfs", "", "shares a host folder"},
    Opening{"-fsdev", "", "shares a host folder"},
    Opening{"-device", "virtio-9p", "shares a host folder"},
    Opening{"-device", "vhost-", "leads to a host service"},
    Opening{"-nic", "", "adds a network"},
    Opening{"-net", "", "adds a network"},
    Opening{"-netdev", ",guestfwd=", "leads to a host service"},
    Opening{"-netdev", ",smb=", "shares a host folder"},
    Opening{"-netdev", ",tftp=", "shares a host folder"},
    Opening{"-readconfig", "", "could do any of these"},
};

// The word after each `option`. QEMU takes one dash or two.
Strings values_of(const Strings& arguments, std::string_view option) {
  Strings values;
  for (std::size_t i = 0; i + 1 < arguments.size(); ++i) {
    if (arguments[i] == option || arguments[i] == concat('-', option)) values.push_back(arguments[i + 1]);
  }
  return values;
}

Result<> check_closed(const Strings& arguments) {
  for (const auto& opening : kOpenings) {
    for (const auto& value : values_of(arguments, opening.option)) {
      if (!contains(value, opening.value_holds)) continue;
      return fail("Lima asked QEMU for ", opening.option, ' ', value, ", which ", opening.reason);
    }
  }
  // With none, QEMU would add an open network by itself.
  const auto networks = values_of(arguments, "-netdev");
  if (networks.size() != 1 || !networks[0].starts_with("user,")) {
    return fail("Lima asked QEMU for a network that cannot be sealed: ", join(networks, " "));
  }
  return {};
}

std::string without_accelerator(const std::string& machine) {
  auto settings = split(machine, ',');
  std::erase_if(settings, [](const std::string& setting) { return setting.starts_with("accel="); });
  return join(settings, ",");
}

}  // namespace

bool is_inquiry(const Strings& arguments) {
  constexpr std::array kQuestions{"-accel", "-cpu", "-machine", "-netdev"};
  return arguments == Strings{"--version"} || std::ranges::any_of(kQuestions, [&](const char* option) {
           return values_of(arguments, option) == Strings{"help"};
         });
}

Result<Strings> sealed(const Strings& arguments, std::string_view accelerator) {
  TRY(check_closed(arguments));
  // Lima picks KVM whenever /dev/kvm exists, usable or not. With -no-reboot, a panic ends QEMU.
  // With a thread for each emulated processor, one can run stale code while another patches the kernel, and
  // the guest panics. Setting a cgroup's CPU limit is enough to make a kernel patch itself.
  Strings result{"-accel", concat(accelerator, accelerator == "tcg" ? ",thread=single" : ""), "-no-reboot"};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto option = i == 0 ? "" : arguments[i - 1];
    const auto& word = arguments[i];
    if (word == "-accel" || option == "-accel") continue;
    result.push_back(option == "-machine" ? without_accelerator(word) : word);
    if (option == "-netdev" || option == "--netdev") result.back() += kSeal;
    // So that the log can be cut back while QEMU has it open.
    if (option == "-chardev" && contains(word, ",logfile=")) result.back() += ",logappend=on";
  }
  return result;
}

bool is_sealed(const Strings& arguments) {
  return check_closed(arguments) && values_of(arguments, "-netdev")[0].ends_with(kSeal);
}

std::uint16_t ssh_port_in(const Strings& arguments) {
  constexpr std::string_view kForward = "hostfwd=tcp:127.0.0.1:";
  for (const auto& setting : split(join(values_of(arguments, "-netdev"), ","), ',')) {
    if (!setting.starts_with(kForward) || !setting.ends_with("-:22")) continue;
    const auto digits = setting.substr(kForward.size(), setting.size() - kForward.size() - 4);
    return static_cast<std::uint16_t>(parse_number(digits).value_or(0));
  }
  return 0;
}

Strings console_logs_in(const Strings& arguments) {
  Strings logs;
  for (const auto& setting : split(join(values_of(arguments, "-chardev"), ","), ',')) {
    if (setting.starts_with("logfile=")) logs.push_back(setting.substr(8));
  }
  return logs;
}

}  // namespace lanekeep::vm
