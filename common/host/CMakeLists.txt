# Only SHA-256 is taken from libcrypto. Loading the shared library would add a millisecond to each start.
find_library(LANEKEEP_CRYPTO NAMES libcrypto.a crypto REQUIRED)

lanekeep_library(lanekeep_host LINKS lanekeep_common ${LANEKEEP_CRYPTO})
