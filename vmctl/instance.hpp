// What is said to Lima, and what is made of its answers. Nothing here runs anything.
#pragma once

#include "image/builder/architecture.hpp"
#include "vmctl/entry.hpp"

namespace lanekeep::vm {

// image/lima.yaml, filled in for one VM.
std::string fill_template(std::string text, const Entry& entry, const image::Architecture& architecture);

// The version in what `limactl --version` printed. Fails if it is too old.
Result<std::string> check_lima_version(std::string_view printed);

// Checks what `limactl list --json` printed. Lima merges other files into a template in silence, and only
// warns of a key that it does not know.
Result<> check_instance(std::string_view listing, std::string_view type = "qemu");

// The cause of a failure, from a log of Lima's, in its text form or its JSON form. Empty if there is none.
std::string cause_in_lima_log(std::string_view log);

// The guest's ssh host key, once PID 1 has said on the console that it is ready; before that, empty.
std::string host_key_in(std::string_view console);

// The kernel's panic message, after the line that led to it. Empty if there was no panic.
std::string panic_in(std::string_view console);

}  // namespace lanekeep::vm
