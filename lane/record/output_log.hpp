// output.log: the redacted copy of what a command printed. Of long output it keeps the start and the end.
#pragma once

#include <map>

#include "common/sys/unique_fd.hpp"
#include "envscrub/redactor.hpp"

namespace lanekeep::record {

class OutputLog {
 public:
  struct Caps {
    std::size_t start = std::size_t{32} << 20;
    std::size_t end = std::size_t{1} << 20;
  };

  static Result<OutputLog> open(const std::string& path, envscrub::RedactionRules rules, Caps caps);

  void add(std::uint32_t stream, std::string_view bytes);
  // Fails if any of the log could not be written.
  Result<> finish();

 private:
  // Each stream is redacted apart, so that another's bytes cannot split a secret.
  struct Stream {
    envscrub::Redactor redactor;
    // Once the start is full: the last raw bytes, in two buffers that take turns, so that none is moved.
    std::string earlier;
    std::string latest;
    bool cut = false;
  };

  OutputLog(UniqueFd file, envscrub::RedactionRules rules, Caps caps)
      : file_(std::move(file)), rules_(std::move(rules)), caps_(caps) {}
  Result<> store(std::uint32_t number, std::string_view bytes);
  Result<> store_end(Stream& stream);

  UniqueFd file_;
  envscrub::RedactionRules rules_;
  Caps caps_;
  std::map<std::uint32_t, Stream> streams_;
  std::uint64_t seen_ = 0;
  std::uint64_t stored_ = 0;
  Result<> health_;
};

}  // namespace lanekeep::record
