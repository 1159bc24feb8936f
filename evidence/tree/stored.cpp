#include "evidence/tree/stored.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <set>

#include "common/sys/file.hpp"

namespace lanekeep::evidence {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they lie in memory");

constexpr std::string_view kBaselineMagic = "lanekeep-baseline ";

template <typename T, typename Kind>
concept Is = std::same_as<std::remove_const_t<T>, Kind>;

// Each type's fields, once, for both directions.
void fields(auto& io, Is<Stamp> auto& x) { io(x.ctime, x.size, x.rest); }
void fields(auto& io, Is<ReflogMark> auto& x) { io(x.entries, x.last_line); }
void fields(auto& io, Is<Sibling> auto& x) { io(x.ref, x.head_log, x.last_fetch); }
void fields(auto& io, Is<Access> auto& x) { io(x.permissions, x.user, x.group); }
void fields(auto& io, Is<Folder> auto& x) {
  io(x.path, x.scope, x.flags, x.ignore_text, x.packed, x.stamp);
  if (io.version > 1) io(x.access, x.access_runs);
}
void fields(auto& io, Is<GitState> auto& x) {
  io(x.head.id, x.head.ref, x.refs, x.logs, x.files, x.object_files, x.index.stamp, x.index.entries,
     x.index.flags, x.index.cached_trees, x.last_fetch, x.siblings);
}
void fields(auto& io, Is<Checkout> auto& x) {
  io(x.repository.worktree, x.repository.git_folder, x.repository.common_folder, x.top, x.hash, x.reftable,
     x.ignore_case, x.file_modes, x.symlinks, x.sparse, x.auto_crlf, x.lfs, x.excludes_file,
     x.attributes_file, x.hooks_folder, x.lfs_folder, x.included_files);
}
void fields(auto& io, Is<Scope> auto& x) {
  io(x.root, x.checkout);
  if (io.version == 1) io(x.git);
  io(x.users_excludes, x.own_excludes, x.absent);
}
void fields(auto& io, Is<Snapshot> auto& x) {
  io(x.taken, x.entered_ignored, x.scopes, x.folders);
  if (io.version == 1) return;
  for (auto& scope : x.scopes) io(scope.git);
}

// From version 2 on, one of these for each folder ends the bytes.
using FolderOffset = std::uint64_t;

template <typename T>
concept Text = std::convertible_to<T, std::string_view>;
template <typename T>
concept Keyed = requires {
  typename T::mapped_type;
};
template <typename T>
concept Sequence = requires {
  typename T::value_type;
};

class Packer {
 public:
  Packer(const Sink& sink, int format) : version(format), sink_(sink) {}
  void operator()(const auto&... values) { (put(values), ...); }
  Result<> flush() {
    if (outcome_) outcome_ = sink_(buffer_);
    flushed_ += buffer_.size();
    buffer_.clear();
    return outcome_;
  }
  void put_folder_offsets() {
    for (const auto offset : folder_offsets_) put(offset);
  }

  const int version;

 private:
  template <typename T>
  void put(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      buffer_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (Sequence<T>) {
      put(static_cast<std::uint32_t>(value.size()));
      if constexpr (Text<T>) {
        buffer_ += value;
        if (buffer_.size() > 65536) (void)flush();
      } else if constexpr (Keyed<T>) {
        for (const auto& [key, mapped] : value) (*this)(key, mapped);
      } else {
        for (const auto& item : value) put(item);
      }
    } else {
      if constexpr (Is<T, Folder>) folder_offsets_.push_back(flushed_ + buffer_.size());
      fields(*this, value);
    }
  }

  const Sink& sink_;
  std::uint64_t flushed_ = 0;
  std::vector<FolderOffset> folder_offsets_;
  std::string buffer_;
  Result<> outcome_;
};

class Unpacker {
 public:
  Unpacker(std::string_view bytes, int format) : version(format), rest_(bytes) {}
  void operator()(auto&... values) { (get(values), ...); }
  [[nodiscard]] bool is_sound() const { return sound_; }
  [[nodiscard]] std::size_t left() const { return rest_.size(); }

  const int version;

 private:
  std::string_view take(std::size_t count) {
    sound_ = sound_ && count <= rest_.size();
    const auto taken = rest_.substr(0, sound_ ? count : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <typename T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = take(1) == "\1";
    } else if constexpr (std::is_scalar_v<T>) {
      if (const auto bytes = take(sizeof value); sound_) std::memcpy(&value, bytes.data(), sizeof value);
    } else if constexpr (Sequence<T>) {
      std::uint32_t count = 0;
      get(count);
      if constexpr (Text<T>) {
        value = take(count);
      } else {
        for (; count > 0 && sound_; --count) get_item(value);
      }
    } else {
      fields(*this, value);
    }
  }

  template <typename T>
  void get_item(T& items) {
    if constexpr (Keyed<T>) {
      std::string key;
      get(key);
      get(items.try_emplace(items.end(), std::move(key))->second);
    } else {
      get(items.emplace_back());
    }
  }

  std::string_view rest_;
  bool sound_ = true;
};

Result<> check_unpacked(const Snapshot& snapshot, bool sound) {
  const auto& scopes = snapshot.scopes;
  const auto known_hash = [](const Scope& scope) {
    return scope.checkout.hash == HashKind::kSha1 || scope.checkout.hash == HashKind::kSha256;
  };
  const auto in_a_scope = [&](const Folder& folder) { return folder.scope < scopes.size(); };
  const auto& folders = snapshot.folders;
  const bool in_order =
      std::ranges::adjacent_find(folders, std::greater_equal(), &Folder::path) == folders.end();
  if (!sound || !in_order || snapshot.folder("") == nullptr ||
      !std::all_of(scopes.begin(), scopes.end(), known_hash) ||
      !std::all_of(folders.begin(), folders.end(), in_a_scope)) {
    return fail("is cut short or damaged");
  }
  return {};
}

// Finds packed folders by their offsets, without reading those between.
class FolderTable {
 public:
  FolderTable(std::string_view bytes, std::size_t count)
      : bytes_(bytes),
        count_(std::min(count, bytes.size() / sizeof(FolderOffset))),
        sound_(count_ == count) {}

  // The folder `path`, if there was one, and those above it.
  void choose(std::string_view path) {
    for (; asked_.emplace(path).second; path = folder_of(path)) {
      if (const auto index = first_from(path); index < count_ && at(index).path == path)
        chosen_.insert(index);
    }
  }

  void choose_below(std::string_view path) {
    const auto below = concat(path, '/');
    for (auto i = first_from(below); i < count_ && at(i).path.starts_with(below); ++i) chosen_.insert(i);
  }

  // False if any is damaged.
  bool unpack_chosen(std::vector<Folder>& folders) {
    for (const auto index : chosen_) folders.push_back(at(index));
    return sound_;
  }

  // The scopes' git states follow the last folder. Each starts with its HEAD.
  bool unpack_heads(std::deque<Scope>& scopes) {
    if (!sound_ || count_ == 0) return false;
    auto unpacker = from(count_ - 1);
    Folder last;
    unpacker(last);
    for (auto& scope : scopes) {
      if (&scope == &scopes.back()) {
        unpacker(scope.git.head.id, scope.git.head.ref);
      } else {
        unpacker(scope.git);
      }
    }
    return unpacker.is_sound();
  }

 private:
  [[nodiscard]] Unpacker from(std::size_t index) const {
    FolderOffset offset = 0;
    std::memcpy(&offset, bytes_.data() + bytes_.size() - (count_ - index) * sizeof offset, sizeof offset);
    return {bytes_.substr(std::min<FolderOffset>(offset, bytes_.size())), kBaselineVersion};
  }

  Folder at(std::size_t index) {
    auto unpacker = from(index);
    Folder folder;
    unpacker(folder);
    sound_ = sound_ && unpacker.is_sound();
    return folder;
  }

  std::size_t first_from(std::string_view path) {
    std::size_t low = 0;
    for (auto high = count_; low < high;) {
      const auto middle = low + (high - low) / 2;
      if (at(middle).path < path) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  std::string_view bytes_;
  std::size_t count_;
  bool sound_;
  std::set<std::string> asked_;
  std::set<std::size_t> chosen_;
};

Result<> unpack_around(std::string_view bytes, const Strings& trees, const Strings& paths,
                       Snapshot& snapshot) {
  Unpacker unpacker(bytes, kBaselineVersion);
  std::uint32_t count = 0;
  unpacker(snapshot.taken, snapshot.entered_ignored, snapshot.scopes, count);
  FolderTable table(bytes, count);
  table.choose("");
  for (const auto& path : paths) table.choose(path);
  for (const auto& path : trees) {
    table.choose(path);
    table.choose_below(path);
  }
  snapshot.partial = true;
  return check_unpacked(snapshot, table.unpack_chosen(snapshot.folders) && unpacker.is_sound() &&
                                      table.unpack_heads(snapshot.scopes));
}

using Unpack = std::function<Result<>(std::string_view bytes, int version, Snapshot& snapshot)>;

Result<Snapshot> load_with(const std::string& path, const Unpack& unpack) {
  Snapshot snapshot;
  snapshot.mapped = TRY(MappedFile::open(path));
  auto bytes = snapshot.mapped.bytes();
  const auto line = take_until(bytes, '\n');
  if (!line.starts_with(kBaselineMagic)) return fail(path, " is not a baseline");
  const auto version = parse_number(line.substr(kBaselineMagic.size())).value_or(0);
  if (version == 0 || version > kBaselineVersion) {
    return fail(path, " was written by another version of lanekeep; use that version");
  }
  if (const auto unpacked = unpack(bytes, static_cast<int>(version), snapshot); !unpacked)
    return fail(path, ' ', unpacked.error().message);
  return snapshot;
}

}  // namespace

Result<> pack_snapshot(const Snapshot& snapshot, const Sink& sink, int version) {
  Packer packer(sink, version);
  packer(snapshot);
  if (version > 1) packer.put_folder_offsets();
  return packer.flush();
}

Result<> unpack_snapshot(std::string_view bytes, Snapshot& snapshot, int version) {
  Unpacker unpacker(bytes, version);
  unpacker(snapshot);
  const auto table = version > 1 ? snapshot.folders.size() * sizeof(FolderOffset) : 0;
  return check_unpacked(snapshot, unpacker.is_sound() && unpacker.left() == table);
}

Result<> save_snapshot(const Snapshot& snapshot, const std::string& path) {
  // One that is loaded is mapped, so it must never be cut in place.
  ::unlink(path.c_str());
  const auto file = TRY(open_file(path, O_WRONLY | O_CREAT | O_EXCL));
  const Sink write = [&](std::string_view bytes) { return write_all(file.get(), bytes); };
  const auto written = write(concat(kBaselineMagic, kBaselineVersion, '\n')).and_then([&] {
    return pack_snapshot(snapshot, write, kBaselineVersion);
  });
  if (!written) return fail(path, ": ", written.error().message);
  return {};
}

Result<Snapshot> load_snapshot(const std::string& path) {
  return load_with(path, [](std::string_view bytes, int version, Snapshot& snapshot) {
    return unpack_snapshot(bytes, snapshot, version);
  });
}

Result<Snapshot> load_snapshot_around(const std::string& path, const Strings& trees, const Strings& paths) {
  return load_with(path, [&](std::string_view bytes, int version, Snapshot& snapshot) {
    return version == 1 ? unpack_snapshot(bytes, snapshot, version)
                        : unpack_around(bytes, trees, paths, snapshot);
  });
}

}  // namespace lanekeep::evidence
