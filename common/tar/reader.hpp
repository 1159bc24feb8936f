// Reads an uncompressed tar stream with libarchive. It extracts nothing: the caller decides on each entry.
//
// common/tar/ carries files between the host and a VM. It trusts libarchive to parse, and nothing that an
// archive says.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "common/sys/result.hpp"
#include "common/tar/entry.hpp"

namespace lanekeep::tar {

class Reader {
 public:
  // The size of each piece of content but the last.
  static constexpr std::size_t kPiece = std::size_t{64} << 10;

  // `check` is called before each read, and again after a signal; its error ends the reading.
  static Result<Reader> open(int fd, std::function<Result<>()> check = {});
  Reader(Reader&&) noexcept;
  ~Reader();

  // Nothing at the end. What was left of the entry before is skipped.
  Result<std::optional<Entry>> next();
  // The next piece of the entry's content, valid until the next call. Empty at its end.
  Result<std::string_view> piece();
  Result<std::string> content();

 private:
  struct State;
  explicit Reader(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace lanekeep::tar
