#include "common/tar/reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <poll.h>
#include <unistd.h>

#include <array>

namespace lanekeep::tar {
namespace {

// libarchive recurses once for each extension header, and sets no bound of its own on their number.
constexpr std::uint64_t kLongestHeader = std::uint64_t{128} << 10;

Kind kind_of(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr) return Kind::kHardLink;
  switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
      return Kind::kFile;
    case AE_IFLNK:
      return Kind::kSymlink;
    case AE_IFDIR:
      return Kind::kFolder;
    case AE_IFIFO:
      return Kind::kFifo;
    default:
      return Kind::kDevice;
  }
}

}  // namespace

struct Reader::State {
  int fd = -1;
  std::function<Result<>()> check;
  std::unique_ptr<archive, int (*)(archive*)> handle{archive_read_new(), archive_read_free};
  std::optional<Error> source_error;
  std::optional<std::uint64_t> header_bytes;  // Counted while a header is being read.
  std::uint64_t left = 0;                     // Of the entry's content.
  std::array<char, kPiece> input;
  std::array<char, kPiece> output;

  Result<std::size_t> read_input() {
    if (header_bytes > kLongestHeader)
      return fail("the archive has a header of more than ", kLongestHeader >> 10, " KiB");
    for (;;) {
      if (check) TRY(check());
      const auto count = ::read(fd, input.data(), input.size());
      if (count >= 0) {
        if (header_bytes) *header_bytes += count;
        return count;
      }
      if (errno != EINTR && errno != EAGAIN) return fail_errno("cannot read the archive");
      pollfd readable{.fd = fd, .events = POLLIN};
      if (errno == EAGAIN) ::poll(&readable, 1, -1);
    }
  }

  static la_ssize_t supply(archive* /*handle*/, void* self, const void** bytes) {
    auto& state = *static_cast<State*>(self);
    const auto count = state.read_input();
    if (!count) state.source_error = count.error();
    *bytes = state.input.data();
    return count ? static_cast<la_ssize_t>(*count) : ARCHIVE_FATAL;
  }

  [[nodiscard]] tl::unexpected<Error> failure() const {
    if (source_error) return tl::unexpected(*source_error);
    const char* reason = archive_error_string(handle.get());
    return fail("the archive is damaged or cut short: ", reason != nullptr ? reason : "no reason given");
  }
};

Reader::Reader(std::unique_ptr<State> state) : state_(std::move(state)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader::~Reader() = default;

Result<Reader> Reader::open(int fd, std::function<Result<>()> check) {
  auto state = std::make_unique<State>();
  state->fd = fd;
  state->check = std::move(check);
  if (archive_read_support_format_tar(state->handle.get()) != ARCHIVE_OK ||
      archive_read_open(state->handle.get(), state.get(), nullptr, State::supply, nullptr) != ARCHIVE_OK) {
    return state->failure();
  }
  return Reader(std::move(state));
}

Result<std::optional<Entry>> Reader::next() {
  while (state_->left > 0) TRY(piece());
  archive_entry* header = nullptr;
  state_->header_bytes = 0;
  const int status = archive_read_next_header(state_->handle.get(), &header);
  state_->header_bytes.reset();
  if (status == ARCHIVE_EOF) return std::nullopt;
  if (status != ARCHIVE_OK) return state_->failure();

  const char* name = archive_entry_pathname(header);
  const char* target = archive_entry_symlink(header);
  if (name == nullptr || archive_entry_size(header) < 0) return state_->failure();
  state_->left = archive_entry_size(header);
  return Entry{.name = name,
               .kind = kind_of(header),
               .mode = archive_entry_perm(header),
               .size = state_->left,
               .modified = archive_entry_mtime(header),
               .target = target != nullptr ? target : ""};
}

Result<std::string_view> Reader::piece() {
  const auto wanted = std::min<std::uint64_t>(state_->left, kPiece);
  for (std::size_t filled = 0; filled < wanted;) {
    const auto count = archive_read_data(state_->handle.get(), &state_->output.at(filled), wanted - filled);
    if (count <= 0) return state_->failure();
    filled += count;
  }
  state_->left -= wanted;
  return std::string_view(state_->output.data(), wanted);
}

Result<std::string> Reader::content() {
  std::string bytes;
  while (state_->left > 0) bytes += TRY(piece());
  return bytes;
}

}  // namespace lanekeep::tar
