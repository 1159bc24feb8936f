#include "lane/registry/registry.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "common/git/repository.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/units.hpp"

namespace lanekeep::registry {
namespace {

constexpr std::array<std::string_view, 4> kStateNames{"running", "ready", "completed", "failed"};
constexpr std::array<std::string_view, 5> kPlaceNames{"in-place", "worktree", "vm", "copy", "container"};
constexpr std::array<std::string_view, 6> kFateNames{"as-judged", "died",      "superseded",
                                                     "applied",   "committed", "undone"};

// A released step never changes: a new format adds one.
Strings migrations() {
  return {R"(
    CREATE TABLE lanes (
      id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE, repository TEXT, worktree TEXT, place TEXT,
      state TEXT, owned TEXT, run_folder TEXT, started TEXT, ended TEXT, verdict TEXT, note TEXT,
      audit_head TEXT, audit_length TEXT, disk TEXT);
    CREATE INDEX lanes_by_state ON lanes (state, repository);
    CREATE TABLE approvals (
      id INTEGER PRIMARY KEY, class TEXT, subject TEXT, digest TEXT, content TEXT, decision TEXT,
      who TEXT, time TEXT, rollback TEXT, lane TEXT, scope TEXT, consequential TEXT);
    CREATE INDEX approvals_by_subject ON approvals (class, subject);
    CREATE TABLE integrations (
      id INTEGER PRIMARY KEY, repository TEXT, candidate TEXT, lanes TEXT, fault TEXT, rollback TEXT, time TEXT);
  )",
          R"(
    ALTER TABLE lanes ADD COLUMN fate TEXT NOT NULL DEFAULT 'as-judged';
    UPDATE lanes SET fate = 'died' WHERE note GLOB 'its lane process died*';
    UPDATE lanes SET fate = 'superseded' WHERE note GLOB 'superseded by *';
    UPDATE lanes SET fate = 'applied' WHERE note GLOB 'applied to *';
    UPDATE lanes SET fate = 'committed' WHERE note GLOB 'committed as *';
    UPDATE lanes SET fate = 'undone' WHERE note = 'undone';
  )",
          "ALTER TABLE lanes ADD COLUMN reserves TEXT NOT NULL DEFAULT 'yes';"};
}

constexpr std::string_view kColumns =
    "name, repository, worktree, place, state, owned, run_folder, started, ended, verdict, note, audit_head, "
    "audit_length, disk, fate, reserves";
constexpr std::string_view kPlaceholders =
    "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16";

Strings to_row(const Lane& lane) {
  return {lane.name,
          lane.repository,
          lane.worktree,
          std::string(to_text(lane.place)),
          std::string(to_text(lane.state)),
          join(lane.owned, {"\0", 1}),
          lane.run_folder,
          lane.started,
          lane.ended,
          lane.verdict ? concat(*lane.verdict) : "",
          lane.note,
          lane.audit_head,
          concat(lane.audit_length),
          lane.disk ? concat(*lane.disk) : "",
          std::string(kFateNames.at(static_cast<std::size_t>(lane.fate))),
          lane.reserves ? "yes" : "no"};
}

Result<Lane> from_row(Strings& row) {
  const auto* place = std::ranges::find(kPlaceNames, row[3]);
  const auto* state = std::ranges::find(kStateNames, row[4]);
  const auto* fate = std::ranges::find(kFateNames, row[14]);
  const auto audit_length = parse_number(row[12]);
  if (!audit_length || place == kPlaceNames.end() || state == kStateNames.end() || fate == kFateNames.end()) {
    return fail("the registry's entry for ", row[0], " is damaged; restore the registry, or move it aside");
  }
  return Lane{std::move(row[0]),
              std::move(row[1]),
              std::move(row[2]),
              static_cast<Place>(place - kPlaceNames.begin()),
              static_cast<State>(state - kStateNames.begin()),
              split(row[5], '\0'),
              std::move(row[6]),
              std::move(row[7]),
              std::move(row[8]),
              parse_number(row[9]),
              std::move(row[10]),
              std::move(row[11]),
              *audit_length,
              parse_number(row[13]),
              static_cast<Fate>(fate - kFateNames.begin()),
              row[15] == "yes"};
}

// A POSIX lock, because it can be asked who holds it and no child inherits it. Each holder has a byte.
enum class Holder { kRunner, kRescuer };
struct flock lock_of(Holder holder) {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(holder);
  lock.l_len = 1;
  return lock;
}

Result<UniqueFd> lock_lease(const LaneFolder& folder, Holder holder) {
  auto file = TRY(open_file(folder.lease(), O_WRONLY | O_CREAT));
  auto lock = lock_of(holder);
  if (::fcntl(file.get(), F_SETLK, &lock) != 0) return fail_errno("cannot lock ", folder.lease());
  return file;
}

std::optional<pid_t> process_holding(const LaneFolder& folder, Holder holder) {
  const auto file = open_file(folder.lease(), O_RDONLY);
  auto lock = lock_of(holder);
  if (file && ::fcntl(file->get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) return lock.l_pid;
  return std::nullopt;
}

}  // namespace

std::string_view to_text(State state) { return kStateNames.at(static_cast<std::size_t>(state)); }
std::string_view to_text(Place place) { return kPlaceNames.at(static_cast<std::size_t>(place)); }

Result<> validate_name(std::string_view name) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789._-";
  const auto lower = to_lower(name);
  if (lower == "last") return fail("'last' always means the latest lane; choose another name");
  if (name.empty() || name.size() > 64 || lower.find_first_not_of(kAllowed) != std::string::npos ||
      contains("._-", name.substr(0, 1))) {
    return fail("'", name.substr(0, 80),
                "' cannot name a lane; use up to 64 letters, digits, '.', '_' and '-', ",
                "starting with a letter or digit");
  }
  return {};
}

Result<Registry> Registry::open() {
  auto folder = TRY(lanekeep::state_folder(current_environment()));
  if (auto made = make_folders(folder + "/lanes"); !made) {
    return fail(made.error().message, "; set LANEKEEP_HOME to a folder that you can write");
  }
  auto database = TRY(Database::open(folder + "/registry.db", migrations()));
  Registry registry(std::move(folder), std::move(database));
  TRY(registry.fail_crashed_lanes());
  return registry;
}

std::string Registry::folder_of(const std::string& name) const {
  return concat(state_folder_, "/lanes/", name);
}

std::optional<pid_t> Registry::runner_of(const std::string& name) const {
  if (name == leased_) return ::getpid();
  const LaneFolder folder(folder_of(name));
  const auto runner = process_holding(folder, Holder::kRunner);
  return runner ? runner : process_holding(folder, Holder::kRescuer);
}

Result<bool> Registry::await_rescue(const std::string& name, const Notify& notify) {
  const auto lane = TRY(find(name));
  const auto is_under_way = [&] {
    return lane.name != leased_ && !process_holding(lane.files(), Holder::kRunner) &&
           process_holding(lane.files(), Holder::kRescuer);
  };
  if (!is_under_way()) return false;
  notify({concat("waiting while the work of ", lane.name, " is fetched"), Tone::kQuiet});
  for (; is_under_way(); ::poll(nullptr, 0, 20)) TRY(interruption::check());
  TRY(fail_crashed_lanes());
  return true;
}

Result<> Registry::fail_crashed_lanes() {
  for (const auto& lane : TRY(select("state = 'running'", {}))) {
    if (runner_of(lane.name)) continue;
    // What was listed before a moment with no runner cannot be a follow-up's.
    const auto temporaries = lane.files().temporaries();
    if (runner_of(lane.name)) continue;
    for (const auto& path : temporaries) (void)remove_tree(path);
    // It may have ended well since it was read, hence the second look at its state.
    TRY(
        database_.query("UPDATE lanes SET state = 'failed', ended = ?, fate = 'died', "
                        "note = 'its lane process died before a verdict' "
                        "WHERE name = ? AND state = 'running' AND started = ? AND audit_head = ?",
                        {timestamp(), lane.name, lane.started, lane.audit_head}));
  }
  return {};
}

Result<Lease> Registry::begin(const Lane& lane, const Objection& objection) {
  Lease lease;
  const auto folder = folder_of(lane.name);
  auto begun = database_.transaction([&]() -> Result<> {
    if (TRY(has(lane.name))) {
      return fail("there is already a lane named ", lane.name,
                  "; choose another --name, or run `lane discard ", lane.name, "`");
    }
    TRY(check_holders(lane, objection));
    // Only an empty start leaves nothing but a lease; more is a lane whose entry was lost.
    if (path_exists(folder) && TRY(list_folder(folder)).size() > 1) {
      return fail(folder, " is left from an earlier lane; choose another --name, or remove that folder");
    }
    TRY(make_folders(folder));
    lease.lock = TRY(lock_lease(LaneFolder(folder_of(lane.name)), Holder::kRunner));
    TRY(database_.query(concat("INSERT INTO lanes (", kColumns, ") VALUES (", kPlaceholders, ")"),
                        to_row(lane)));
    return {};
  });
  if (!begun && lease.lock) (void)remove_tree(folder);
  TRY(std::move(begun));
  leased_ = lane.name;
  return lease;
}

Result<Lease> Registry::begin_again(const Lane& lane, const Objection& objection) {
  Lease lease;
  TRY(database_.transaction([&]() -> Result<> {
    if (runner_of(lane.name) || TRY(find(lane.name)).audit_head != lane.audit_head) {
      return fail(lane.name, " is running; wait for it, or run `lane stop ", lane.name, '`');
    }
    TRY(check_holders(lane, objection));
    lease.lock = TRY(lock_lease(LaneFolder(folder_of(lane.name)), Holder::kRunner));
    TRY(save(lane));
    return make_latest(lane.name);
  }));
  leased_ = lane.name;
  return lease;
}

Result<> Registry::make_latest(const std::string& name) {
  TRY(database_.query("UPDATE lanes SET id = (SELECT max(id) + 1 FROM lanes) WHERE name = ?", {name}));
  return {};
}

Result<> Registry::check_holders(const Lane& lane, const Objection& objection) {
  TRY(fail_crashed_lanes());
  for (const auto& holder : TRY(select("state IN ('running', 'ready') AND repository = ? AND name != ?",
                                       {lane.repository, lane.name}))) {
    TRY(objection(holder));
  }
  return {};
}

Result<UniqueFd> share_lease(const LaneFolder& folder) { return lock_lease(folder, Holder::kRescuer); }

Result<> Registry::save(const Lane& lane) {
  TRY(database_.query(concat("UPDATE lanes SET (", kColumns, ") = (", kPlaceholders, ") WHERE name = ?1"),
                      to_row(lane)));
  return {};
}

Result<> Registry::supersede_before(const Lane& lane) {
  TRY(database_.query(
      "UPDATE lanes SET state = 'completed', fate = 'superseded', note = 'superseded by ' || ? "
      "WHERE state = 'ready' AND repository = ? AND place = ? AND worktree = ?",
      {lane.name, lane.repository, std::string(to_text(lane.place)), lane.worktree}));
  return {};
}

Result<> Registry::remove(const std::string& name) {
  TRY(validate_name(name));
  // The folder goes first, so that a kill in between leaves an entry by which to try again.
  TRY(remove_tree(folder_of(name)));
  TRY(database_.query("DELETE FROM lanes WHERE name = ?", {name}));
  return {};
}

Result<bool> Registry::has(const std::string& name) { return !TRY(select("name = ?", {name})).empty(); }

Result<Lane> Registry::find(const std::string& name) {
  if (name != "last") {
    auto found = TRY(select("name = ?", {name}));
    if (found.empty()) return fail("there is no lane named '", name, "'; `lane list --all` shows them");
    return std::move(found.front());
  }
  const auto repository = TRY(git::find_repository("."));
  auto found = TRY(select("repository = ? ORDER BY id DESC LIMIT 1", {repository.common_folder}));
  if (found.empty()) return fail("this repository has had no lane yet; start one with `lane run -- COMMAND`");
  return std::move(found.front());
}

Result<std::vector<Lane>> Registry::list(const std::string& repository) {
  return select("?1 IN ('', repository) ORDER BY id DESC", {repository});
}

Result<std::vector<Lane>> Registry::select(std::string_view condition, const Strings& values) {
  auto rows = TRY(database_.query(concat("SELECT ", kColumns, " FROM lanes WHERE ", condition), values));
  std::vector<Lane> lanes;
  lanes.reserve(rows.size());
  for (auto& row : rows) {
    auto& lane = lanes.emplace_back(TRY(from_row(row)));
    lane.folder = folder_of(lane.name);
  }
  return lanes;
}

}  // namespace lanekeep::registry
