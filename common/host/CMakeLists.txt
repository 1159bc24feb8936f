# Only SHA-256 is taken from libcrypto. Loading the shared library would add a millisecond to each start.
find_library(LANEKEEP_CRYPTO NAMES libcrypto.a crypto REQUIRED)

# Headers only, for the same reason. It is slow to compile, so it stays a unit of its own.
find_path(LANEKEEP_SPDLOG_INCLUDE spdlog/logger.h REQUIRED)
set_source_files_properties(debug_log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS FMT_HEADER_ONLY)

lanekeep_library(lanekeep_host LINKS lanekeep_common ${LANEKEEP_CRYPTO} Threads::Threads)
target_include_directories(lanekeep_host SYSTEM PRIVATE ${LANEKEEP_SPDLOG_INCLUDE})
