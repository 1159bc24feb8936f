#include "lane/registry/database.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::registry {

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }

Result<Database> Database::open(const std::string& path, const Strings& migrations) {
  Database database;
  database.path_ = path;
  sqlite3* connection = nullptr;
  const int status = sqlite3_open(path.c_str(), &connection);
  database.connection_.reset(connection);
  if (status != SQLITE_OK) return database.failure();
  sqlite3_busy_timeout(connection, 60'000);
  // With a write-ahead log that stays in place, a commit survives a kill without waiting for the disk, and
  // a power cut loses at most the last few. The log is kept short because each opening reads it.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  TRY(database.script("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 200"));
  TRY(database.migrate(migrations));
  return database;
}

Result<> Database::migrate(const Strings& migrations) {
  const auto version = [&]() -> Result<std::size_t> {
    const auto found = parse_number(TRY(query("PRAGMA user_version")).at(0).at(0)).value_or(SIZE_MAX);
    if (found > migrations.size()) return fail(path_, " was written by a newer lanekeep; upgrade to open it");
    return found;
  };
  if (TRY(version()) == migrations.size()) return {};
  // SQLite does not wait for its own lock when it changes the journal mode.
  const auto folder = TRY(open_file(parent_of(path_), O_RDONLY));
  if (::flock(folder.get(), LOCK_EX) != 0) return fail_errno("cannot lock ", parent_of(path_));
  TRY(script("PRAGMA journal_mode = WAL"));
  return transaction([&]() -> Result<> {
    for (auto next = TRY(version()); next < migrations.size(); ++next) TRY(script(migrations[next]));
    return script(concat("PRAGMA user_version = ", migrations.size()));
  });
}

Result<Database::Rows> Database::query(std::string_view sql, const Strings& values) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr) !=
      SQLITE_OK) {
    return failure();
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const auto& value : values) {
    sqlite3_bind_text(statement, ++index, value.data(), static_cast<int>(value.size()), nullptr);
  }
  Rows rows;
  int status = SQLITE_ROW;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    auto& row = rows.emplace_back(sqlite3_column_count(statement));
    for (int column = 0; column < std::ssize(row); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      if (text != nullptr) row[column].assign(text, sqlite3_column_bytes(statement, column));
    }
  }
  if (status != SQLITE_DONE) return failure();
  return rows;
}

Result<> Database::transaction(const std::function<Result<>()>& work) {
  TRY(script("BEGIN IMMEDIATE"));
  auto done = work();
  if (done) done = script("COMMIT");
  if (!done) (void)script("ROLLBACK");
  return done;
}

Result<> Database::script(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) return failure();
  return {};
}

tl::unexpected<Error> Database::failure() const {
  const int code = sqlite3_errcode(connection_.get());
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  return fail("cannot use the registry ", path_, ": ", sqlite3_errmsg(connection_.get()),
              damaged               ? "; it is left as it is: restore it, or move it aside to start afresh"
              : code == SQLITE_FULL ? "; free some space and try again"
                                    : "");
}

}  // namespace lanekeep::registry
