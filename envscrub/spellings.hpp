// The encodings in which a secret may appear in output.
#pragma once

#include "common/sys/text.hpp"

namespace lanekeep::envscrub {

// base64(1) and terminals wrap lines, so a match this far along may run over a line break. Allowing it
// sooner would hold back every line that ends in a secret's first letter.
inline constexpr std::uint32_t kWrapsAfter = 8;

// The ways that `value` is commonly written: as it is, in a URL, in JSON, and anywhere within base64.
Strings spellings_of(std::string_view value);

}  // namespace lanekeep::envscrub
