#include "guard/process/control.hpp"

#include <sys/socket.h>

#include <array>

#include "common/sys/descriptor_passing.hpp"

namespace lanekeep::guard {
namespace {

// Both ends are the same program, so the numbers go as they lie in memory.
using NoteHeader = std::array<int, 3>;
constexpr std::size_t kLongestText = 8000;

}  // namespace

Result<std::pair<UniqueFd, UniqueFd>> make_control_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return fail_errno("cannot make a socket pair");
  return std::pair(UniqueFd(ends[0]), UniqueFd(ends[1]));
}

Result<> send_note(int socket, const Note& note, std::span<const int> descriptors) {
  const NoteHeader header{static_cast<int>(note.word), note.number, note.detail};
  std::string bytes(reinterpret_cast<const char*>(header.data()), sizeof header);
  return send_with_descriptors(socket, bytes.append(note.text, 0, kLongestText), descriptors);
}

std::optional<Note> receive_note(int socket) {
  std::array<char, sizeof(NoteHeader) + kLongestText> buffer;
  Note note;
  ssize_t size = 0;
  do {
    size = receive_with_descriptors(socket, buffer, note.descriptors);
    // A peer that ends with a note unread causes one ECONNRESET, ahead of what it had sent.
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (size < static_cast<ssize_t>(sizeof(NoteHeader))) return std::nullopt;
  NoteHeader header;
  std::memcpy(header.data(), buffer.data(), sizeof header);
  note.word = static_cast<Word>(header[0]);
  note.number = header[1];
  note.detail = header[2];
  note.text.assign(buffer.data() + sizeof header, size - sizeof header);
  return note;
}

}  // namespace lanekeep::guard
