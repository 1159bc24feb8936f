#include "evidence/tree/stored.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>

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
void fields(auto& io, Is<Folder> auto& x) { io(x.path, x.scope, x.flags, x.ignore_text, x.packed, x.stamp); }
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
  io(x.root, x.checkout, x.git, x.users_excludes, x.own_excludes, x.absent);
}
void fields(auto& io, Is<Snapshot> auto& x) { io(x.taken, x.entered_ignored, x.scopes, x.folders); }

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
  explicit Packer(const Sink& sink) : sink_(sink) {}
  void operator()(const auto&... values) { (put(values), ...); }
  Result<> flush() {
    if (outcome_) outcome_ = sink_(buffer_);
    buffer_.clear();
    return outcome_;
  }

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
      fields(*this, value);
    }
  }

  const Sink& sink_;
  std::string buffer_;
  Result<> outcome_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (get(values), ...); }
  [[nodiscard]] bool used_exactly() const { return sound_ && rest_.empty(); }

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

}  // namespace

Result<> pack_snapshot(const Snapshot& snapshot, const Sink& sink) {
  Packer packer(sink);
  packer(snapshot);
  return packer.flush();
}

Result<> unpack_snapshot(std::string_view bytes, Snapshot& snapshot) {
  Unpacker unpacker(bytes);
  unpacker(snapshot);
  const auto& scopes = snapshot.scopes;
  const auto known_hash = [](const Scope& scope) {
    return scope.checkout.hash == HashKind::kSha1 || scope.checkout.hash == HashKind::kSha256;
  };
  const auto in_a_scope = [&](const Folder& folder) { return folder.scope < scopes.size(); };
  if (!unpacker.used_exactly() || snapshot.folder("") == nullptr ||
      !std::all_of(scopes.begin(), scopes.end(), known_hash) ||
      !std::all_of(snapshot.folders.begin(), snapshot.folders.end(), in_a_scope)) {
    return fail("is cut short or damaged");
  }
  return {};
}

Result<> save_snapshot(const Snapshot& snapshot, const std::string& path) {
  // One that is loaded is mapped, so it must never be cut in place.
  ::unlink(path.c_str());
  const auto file = TRY(open_file(path, O_WRONLY | O_CREAT | O_EXCL));
  const Sink write = [&](std::string_view bytes) { return write_all(file.get(), bytes); };
  const auto written = write(concat(kBaselineMagic, kSnapshotVersion, '\n')).and_then([&] {
    return pack_snapshot(snapshot, write);
  });
  if (!written) return fail(path, ": ", written.error().message);
  return {};
}

Result<Snapshot> load_snapshot(const std::string& path) {
  Snapshot snapshot;
  snapshot.mapped = TRY(MappedFile::open(path));
  auto bytes = snapshot.mapped.bytes();
  const auto line = take_until(bytes, '\n');
  if (!line.starts_with(kBaselineMagic)) return fail(path, " is not a baseline");
  if (line != concat(kBaselineMagic, kSnapshotVersion)) {
    return fail(path, " was written by another version of lanekeep; use that version");
  }
  if (const auto unpacked = unpack_snapshot(bytes, snapshot); !unpacked)
    return fail(path, ' ', unpacked.error().message);
  return snapshot;
}

}  // namespace lanekeep::evidence
