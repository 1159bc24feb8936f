#include "vmctl/git_pin.hpp"

#include <sys/socket.h>

#include "image/builder/layer.hpp"
#include "vmctl/guest.hpp"
#include "vmctl/post_mortem.hpp"

namespace lanekeep::vm {
namespace {

constexpr std::size_t kLongestPinAnswer = 1024;

// The helper answers with one line, and then keeps silent.
std::string pin_answer(int channel) {
  std::string line;
  char byte = 0;
  while (line.size() < kLongestPinAnswer && ::read(channel, &byte, 1) == 1 && byte != '\n') line += byte;
  return line;
}

}  // namespace

Result<GitPin> GitPin::hold(const Entry& entry, const std::string& worktree) {
  auto [ours, theirs] = TRY(make_socket_pair());
  auto program = ssh_program(entry, GuestUser::kRoot, {image::kRootHelper, "pin-git", worktree});
  program.streams = {theirs.get(), theirs.get(), -1};
  auto ssh = TRY(spawn(program));
  theirs.reset();
  const auto answer = pin_answer(ours.get());
  if (answer == "pinned") return GitPin(std::move(ours), std::move(ssh));
  if (answer.empty()) return tl::unexpected(explained(entry, {"the connection to the VM was lost", EPIPE}));
  return fail("cannot give the command containers: ", answer);
}

Result<> GitPin::release() {
  ::shutdown(channel_.get(), SHUT_WR);
  if (TRY(ssh_.wait()) != 0) return fail("the guest's .git may still be immutable; see `lsattr -d .git`");
  return {};
}

}  // namespace lanekeep::vm
