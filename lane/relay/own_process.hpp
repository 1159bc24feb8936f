// What a fork of `lane` asks of the kernel for itself. Only Linux has either.
#pragma once

namespace lanekeep::run {

// Whether this process is killed when its parent ends.
void end_with_parent(bool wanted);

// From now on this process can read and write the descriptors that it has, manage its memory and exit.
// False if that cannot be promised.
bool give_up_all_but_streams();

}  // namespace lanekeep::run
