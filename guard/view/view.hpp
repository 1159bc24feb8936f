// A lane's file system, as a table of paths. Mounts, Landlock rules and `lane explain path` all read it.
//
// guard/view/ decides which paths a lane sees and may write. It trusts the operator's paths and PATH, and no
// link or git folder that a lane could have made.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "common/sys/result.hpp"

namespace lanekeep::guard {

enum class Kind {
  kReadOnly,     // The host's `source`.
  kWritable,     // The host's `source`.
  kDevice,       // The host's `source`, whose content may be read and written but whose node may not change.
  kScratch,      // An empty folder that ends with the lane.
  kHidden,       // An empty, read-only file or folder.
  kPassage,      // A read-only folder that holds only the way to other entries.
  kGitFolder,    // A read-only copy of the git folder at `source`, without credentials.
  kGenerated,    // A read-only file whose content is `source`.
  kLink,         // A symlink to `source`.
  kProcesses,    // The lane's own /proc.
  kTerminals,    // The lane's own /dev/pts.
  kQueues,       // The lane's own /dev/mqueue.
  kEngineData,   // The host's `source`, for the container engine to write.
  kDeviceFacts,  // A whole /sys, of the lane's own network. Only root could write it.
};

struct Entry {
  Kind kind = Kind::kReadOnly;
  std::string source;
  std::string_view why;  // Always a literal.
  bool folder = true;
  bool sockets = false;  // Whether the lane may send to host sockets here.
  bool system = false;   // Whether only the machine's root can change where `source` leads.
};

// Whether the entry shows a part of the host's file system, rather than something made for the lane.
bool is_from_host(const Entry& entry);
bool starts_empty(const Entry& entry);

// Keys are absolute and free of symlinks. A folder sorts before all that is in it, and the deepest entry
// above a path decides. What no entry covers does not exist.
class View {
 public:
  using Entries = std::map<std::string, Entry, std::less<>>;
  using Item = Entries::value_type;

  void put(const std::string& path, Entry entry) { entries_.insert_or_assign(path, std::move(entry)); }
  void erase(const std::string& path) { entries_.erase(path); }

  [[nodiscard]] const Entries& entries() const { return entries_; }
  [[nodiscard]] const Item* governing(std::string_view path) const;
  [[nodiscard]] const Item* enclosing(std::string_view path) const;  // As `governing`, but strictly above.
  [[nodiscard]] bool is(std::string_view path, Kind kind) const;

  // Whether the host's file at `path` is what the lane finds there.
  [[nodiscard]] bool shows(std::string_view path) const;
  [[nodiscard]] bool shows_something_within(const std::string& folder) const;

 private:
  Entries entries_;
};

// One line for each entry, in the diagnostic log.
void log_view(const View& view);

// The way to an existing file: each symlink that was followed, and where they led.
struct Route {
  std::vector<std::pair<std::string, std::string>> links;  // Path and content.
  std::string end;
  mode_t mode = 0;
};
Result<Route> trace(const std::string& path);

// Makes the route's symlinks exist in the view, so that the path works as it was spelled.
void show_links(View& view, const Route& route, std::string_view why);

// The first of the route's symlinks that lies where a lane can write, and so may be a lane's work.
const std::string* planted_link(const View& view, const Route& route);

// Shows an existing path read-only, unless it is already shown or the way to it cannot be trusted.
void show_if_present(View& view, const std::string& path, std::string_view why);

}  // namespace lanekeep::guard
