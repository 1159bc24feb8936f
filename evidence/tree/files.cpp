#include "evidence/tree/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <climits>

#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/pieces.hpp"
#include "evidence/tree/walk.hpp"

namespace lanekeep::evidence {
namespace {

constexpr int kAsFolder = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
constexpr int kAsFile = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

// A path may be longer than one system call takes.
UniqueFd open_long(int root, std::string_view path) {
  UniqueFd here;
  do {
    const auto piece = path.substr(0, path.size() < PATH_MAX ? path.size() : path.rfind('/', PATH_MAX - 1));
    here.reset(::openat(here ? here.get() : root, std::string(piece).c_str(), kAsFolder));
    path.remove_prefix(std::min(piece.size() + 1, path.size()));
  } while (here && !path.empty());
  return here;
}

}  // namespace

Result<OpenFolder> OpenFolder::open(int root, const std::string& path) {
  if (path.size() > kLongestPath) {
    return fail("folders are nested past ", kLongestPath, " bytes of path under ", path.substr(0, 60),
                "...; remove or ignore them");
  }
  OpenFolder folder;
  folder.path_ = path.empty() ? "." : path;
  auto fd = open_long(root, folder.path_);
  if (fd) folder.stream_.reset(::fdopendir(fd.get()));
  if (!folder.stream_) return fail_errno("cannot open the folder ", folder.path_);
  fd.release();
  return folder;
}

Result<std::vector<Listed>> OpenFolder::list() {
  std::vector<Listed> listing;
  for (;;) {
    errno = 0;
    const dirent* entry = ::readdir(stream_.get());
    if (entry == nullptr && errno != 0) return fail_errno("cannot list ", path_);
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    listing.push_back({std::string(name), {entry->d_type == DT_DIR ? FileType::kFolder : FileType::kFile}});
  }
  std::sort(listing.begin(), listing.end(), [](const Listed& a, const Listed& b) { return a.name < b.name; });
  return examine(std::move(listing));
}

Status OpenFolder::status() const {
  struct stat status {};
  return ::fstat(fd(), &status) == 0 ? Status::from(status) : Status{.stamp = {.ctime = -1}};
}

Result<std::vector<Listed>> OpenFolder::examine(std::vector<Listed> listing) const {
  TRY(in_slices(listing.size(), kCallsInASlice, [&](std::size_t i) -> Result<> {
    auto& [name, status] = listing[i];
    if (status.type == FileType::kFolder) return {};
    const auto found = status_at(fd(), name);
    if (!found)
      return tl::unexpected(Error{concat("in ", path_, ", ", found.error().message), found.error().code});
    if (*found) {
      status = **found;
    } else {
      name.clear();
    }
    return {};
  }));
  std::erase_if(listing, [](const Listed& listed) { return listed.name.empty(); });
  return listing;
}

const Listed* find_listed(const std::vector<Listed>& listing, std::string_view name) {
  const auto found = std::partition_point(listing.begin(), listing.end(),
                                          [&](const Listed& listed) { return listed.name < name; });
  return found != listing.end() && found->name == name ? &*found : nullptr;
}

Result<std::optional<Reached>> reach(const std::string& root, std::string_view path) {
  auto folder = TRY(open_file(root, O_RDONLY | O_DIRECTORY));
  for (auto rest = path;;) {
    std::string name(take_until(rest, '/'));
    if (name.empty() || name == "." || name == "..") return fail(path, " is not a path within the work tree");
    if (rest.empty()) {
      const auto status = TRY(status_at(folder.get(), name));
      if (!status) return std::nullopt;
      const int fd = folder.get();
      return Reached{std::move(folder), {fd, std::move(name), *status}};
    }
    folder.reset(::openat(folder.get(), name.c_str(), kAsFolder));
    if (!folder && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return std::nullopt;
    if (!folder) return fail_errno("cannot reach ", path);
  }
}

Result<> read_pieces(int fd, const Sink& sink) { return for_each_piece(fd, "", sink); }

Result<> read_pieces(const FileAt& file, const Sink& sink) {
  const auto changing = [&] { return fail(file.name, " is still being written; stop what writes to it"); };
  auto left = file.status.stamp.size;
  if (file.status.type == FileType::kSymlink) {
    std::array<char, PATH_MAX> target;
    const auto length = ::readlinkat(file.folder, file.name.c_str(), target.data(), target.size());
    if (length < 0) return fail_errno("cannot read the link ", file.name);
    if (static_cast<std::uint64_t>(length) != left) return changing();
    return sink({target.data(), left});
  }
  if (!is_regular(file.status.type)) return fail(file.name, " is neither a file nor a symlink");
  const UniqueFd fd(::openat(file.folder, file.name.c_str(), kAsFile | O_NOFOLLOW));
  if (!fd) return fail_errno("cannot read ", file.name);
  TRY(read_pieces(fd.get(), [&](std::string_view piece) -> Result<> {
    if (piece.size() > left) return changing();
    left -= piece.size();
    return sink(piece);
  }));
  if (left > 0) return changing();
  return {};
}

Sink append_to(std::string& bytes) {
  return [&bytes](std::string_view piece) -> Result<> {
    bytes += piece;
    return {};
  };
}

Result<MappedFile> MappedFile::open(const std::string& path) {
  const auto fd = TRY(open_file(path, kAsFile));
  MappedFile file;
  if (::fstat(fd.get(), &file.status_) != 0) return fail_errno("cannot examine ", path);
  if (!S_ISREG(file.status_.st_mode)) return tl::unexpected(Error{path + " is not a regular file", EINVAL});
  const auto size = static_cast<std::size_t>(file.status_.st_size);
  if (size <= 32768) {  // Cheaper to read than to map.
    const auto text = std::make_shared<std::string>(TRY(read_all(fd.get())));
    file.bytes_ = *text;
    file.owner_ = text;
    return file;
  }
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd.get(), 0);
  if (start == MAP_FAILED) return fail_errno("cannot map ", path);
  file.owner_ = std::shared_ptr<void>(start, [size](void* mapped) { ::munmap(mapped, size); });
  file.bytes_ = {static_cast<const char*>(start), size};
  return file;
}

Result<std::string> text_if_any(const std::string& path) {
  const auto file = MappedFile::open(path);
  if (!file && is_absence(file.error().code)) return "";
  if (!file) return tl::unexpected(file.error());
  constexpr std::size_t kLongestText = std::size_t{256} << 20;
  if (file->bytes().size() > kLongestText) return fail(path, " is larger than ", kLongestText >> 20, " MiB");
  return std::string(file->bytes());
}

std::string_view take_until(std::string_view& text, char separator) {
  const auto piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

}  // namespace lanekeep::evidence
