// The two things that are taken from a commit object that a lane wrote: its message and its date.
#pragma once

#include <string>
#include <string_view>

namespace lanekeep::gate {

// Text from a lane stays text in a terminal, and only the gate writes its own trailers.
std::string plain_message(std::string_view message);

// "@SECONDS +ZONE" from a commit's header; empty if it has no such date.
std::string author_date_in(std::string_view header);

}  // namespace lanekeep::gate
