// Writes GNU tar. libarchive's writer cannot be linked without every format and library that it knows.
#pragma once

#include "common/sys/result.hpp"
#include "common/tar/entry.hpp"

namespace lanekeep::tar {

class Writer {
 public:
  explicit Writer(int fd) : fd_(fd) {}

  // The entry's size is that of `content`.
  Result<> add(Entry entry, std::string_view content = {});
  // The content is read from `source`, which must hold just `entry.size` bytes.
  Result<> add_from(const Entry& entry, int source);
  Result<> flush() { return flush_beyond(0); }
  Result<> finish();

 private:
  void put_header(const Entry& entry);
  void put_long_name(char type, const std::string& name);
  void pad(std::uint64_t size);
  Result<> flush_beyond(std::size_t kept);

  int fd_;
  std::string pending_;
};

}  // namespace lanekeep::tar
