// Refs and reflogs, from their files or, for reftable, through git.
#pragma once

#include <functional>
#include <map>

#include "evidence/git/checkout.hpp"

namespace lanekeep::evidence {

using Table = std::map<std::string, std::string, std::less<>>;

// Every ref that this work tree sees, but HEAD: an id in hex, or "ref: NAME".
Result<Table> read_refs(const Checkout& checkout);

struct Head {
  std::string id;   // Empty when unborn.
  std::string ref;  // Empty when detached.
};
Result<Head> read_head(const Checkout& checkout, const Table& refs);

// One line an entry, oldest first: "OLD NEW ...\tMESSAGE". Empty where there is none.
Result<std::string> read_reflog(const Checkout& checkout, const std::string& ref);

struct ReflogEntry {
  std::string_view id;  // Where the ref was afterwards.
  std::string_view message;
};
std::vector<ReflogEntry> reflog_entries(std::string_view log);

// Where a reflog ended.
struct ReflogMark {
  std::uint64_t entries = 0;
  std::string last_line;  // As a digest: a message may hold a URL with a token.

  static ReflogMark of(std::string_view log);
  bool operator==(const ReflogMark&) const = default;
  // What `log` has gained since; nothing if the marked entry is gone. Older entries may have expired.
  [[nodiscard]] std::optional<std::string_view> gained_in(std::string_view log) const;
};

// Calls `each(relative path, full path)` for all but folders below `folder`, which alone may be a symlink.
Result<> for_files_below(const std::string& folder,
                         const std::function<Result<>(const std::string&, const std::string&)>& each);

}  // namespace lanekeep::evidence
