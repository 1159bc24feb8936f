// A VM's own folder, which holds all that there is of it outside the ledger.
#pragma once

#include <string>

#include "common/sys/text.hpp"

namespace lanekeep::vm {

// The same in every VM, since each has a LIMA_HOME to itself. Socket paths must stay short.
inline constexpr const char* kInstanceName = "vm";

struct Layout {
  std::string folder;

  // Written by `lane`; the VM's account can only read them.
  [[nodiscard]] std::string lease() const { return folder + "/lease"; }
  [[nodiscard]] std::string lima_template() const { return folder + "/template.yaml"; }
  [[nodiscard]] std::string known_hosts() const { return folder + "/known_hosts"; }
  [[nodiscard]] std::string start_log() const { return folder + "/start.log"; }
  [[nodiscard]] std::string image() const { return folder + "/image"; }
  [[nodiscard]] std::string programs() const { return folder + "/bin"; }
  // Lima looks for firmware beside the bin/ that holds what it takes for QEMU.
  [[nodiscard]] std::string firmware() const { return folder + "/share/qemu"; }

  // The account's own: its HOME and its LIMA_HOME.
  [[nodiscard]] std::string home() const { return folder + "/lima"; }
  [[nodiscard]] std::string ssh_key() const { return home() + "/_config/user"; }
  [[nodiscard]] std::string ending() const { return home() + "/_ending"; }  // Why lane-qemu ended the VM.
  [[nodiscard]] std::string console_log() const { return instance("serial.log"); }
  [[nodiscard]] std::string vz_console_log() const { return instance("serialv.log"); }
  [[nodiscard]] std::string host_agent_log() const { return instance("ha.stderr.log"); }
  [[nodiscard]] std::string instance(std::string_view file) const {
    return concat(home(), '/', kInstanceName, '/', file);
  }
};

}  // namespace lanekeep::vm
