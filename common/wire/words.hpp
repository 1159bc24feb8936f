// A list of byte strings as one message on a stream. The broker speaks this with `lane`, with its own
// helper, and with lane-exec.
#pragma once

#include <optional>
#include <span>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::wire {

// Below 16 MiB, so that a message starts with a zero byte, which no HTTP request does.
inline constexpr std::size_t kLongestWords = std::size_t{8} << 20;

std::string encode_words(const Strings& words);

// Takes the first message off `buffer`; empty until all of it has come.
Result<std::optional<Strings>> take_words(std::string& buffer, std::size_t limit = kLongestWords);

Result<> send_words(int socket, const Strings& words, std::span<const int> descriptors = {});

struct Words {
  Strings words;  // Never empty.
  std::vector<UniqueFd> descriptors;
};

// Waits for one message, and reads nothing past it. The end of the stream is an error.
Result<Words> receive_words(int socket);

}  // namespace lanekeep::wire
