// Keeps untrusted bytes as text, wherever they are shown.
#pragma once

#include <string>
#include <string_view>

#include "common/sys/text.hpp"

namespace lanekeep {

// The length of the valid UTF-8 character that `text` starts with, or 0.
std::size_t utf8_length(std::string_view text);

// How much of a stream's `bytes` is text already: all but a UTF-8 character whose end has yet to come.
std::size_t whole_characters(std::string_view bytes);

// One line that is safe for a terminal: control characters, direction overrides and invalid UTF-8
// become \n, \t or \xNN.
std::string printable(std::string_view text);

// The same, but tabs stay: for a line of a file.
std::string printable_with_tabs(std::string_view line);

// A JSON string, quotes included. Invalid UTF-8 becomes U+FFFD.
std::string json_quote(std::string_view text);

// A word, or a command, as it would be typed in a POSIX shell.
std::string shell_quote(std::string_view word);
std::string shell_join(const Strings& words);

std::string to_hex(std::string_view bytes);

}  // namespace lanekeep
