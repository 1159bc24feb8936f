// What a lane answers when it is asked for its commits: one line of "=TIP ID:BRANCH...", and then a pack.
#pragma once

#include <optional>

#include "common/sys/text.hpp"

namespace lanekeep::run {

class CommitsReply {
 public:
  struct Branch {
    std::string id;
    std::string name;  // Printable, and short.
  };

  // Takes the next bytes, and returns those of them that belong to the pack.
  std::string_view feed(std::string_view bytes);

  // A commit's id, or empty if HEAD has none. Nothing if the line is not whole, or says anything else.
  [[nodiscard]] std::optional<std::string> tip() const;
  // Those that are well formed.
  [[nodiscard]] std::vector<Branch> branches() const;

 private:
  std::string line_;
  bool in_pack_ = false;
};

}  // namespace lanekeep::run
