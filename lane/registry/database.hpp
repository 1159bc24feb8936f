// SQLite, reduced to what the registry needs. Every value goes in and comes out as bytes.
#pragma once

#include <functional>
#include <memory>

#include "common/sys/result.hpp"

struct sqlite3;

namespace lanekeep::registry {

class Database {
 public:
  using Rows = std::vector<Strings>;

  // Makes the file if need be. `migrations[N]` takes the format from version N to N + 1.
  static Result<Database> open(const std::string& path, const Strings& migrations);

  // One statement, with a value for each `?`.
  Result<Rows> query(std::string_view sql, const Strings& values = {});

  // All of `work` or none, and with no other writer meanwhile.
  Result<> transaction(const std::function<Result<>()>& work);

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  Database() = default;
  Result<> script(const std::string& sql);
  Result<> migrate(const Strings& migrations);
  [[nodiscard]] tl::unexpected<Error> failure() const;

  std::string path_;
  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace lanekeep::registry
