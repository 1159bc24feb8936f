// The operator's own docker, podman or kubectl, aimed at one engine or cluster. It holds their credentials,
// so lanekeep needs none.
#pragma once

#include "common/host/exchange.hpp"
#include "lane/machine/choice.hpp"

namespace lanekeep::machine {

class Client {
 public:
  using Talk = std::function<Result<>(int fd)>;

  // Looks on PATH, but not in `worktree`.
  static Result<Client> find(const Choice& choice, const std::string& worktree,
                             Environment environment = current_environment());

  [[nodiscard]] const std::string& path() const { return first_words_.front(); }
  // The same client, with `folder` for its temporary files where that is safe.
  [[nodiscard]] Client with_scratch(const std::string& folder) const;
  [[nodiscard]] Program program(const Strings& arguments) const;

  // As `exchange`. If the client fails, the error has its words, and its exit status as the code's negative.
  [[nodiscard]] Result<> talk(const Strings& arguments, const Talk& talk) const;
  // Its output, for as long as that takes, or until Ctrl-C.
  [[nodiscard]] Result<std::string> ask(const Strings& arguments, std::string_view input = {}) const;
  // The same within half a minute, whatever signal has come. It is for tidying up.
  [[nodiscard]] Result<std::string> ask_briefly(const Strings& arguments) const;

 private:
  Strings first_words_;
  Environment environment_;
};

// Adds what comes within `patience` to `text`. False at the end. Fails on Ctrl-C.
Result<bool> read_more(int fd, std::string& text, std::chrono::milliseconds patience);

}  // namespace lanekeep::machine
