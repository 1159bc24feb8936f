set(LANEKEEP_BUILT_IN_GIT /usr/bin/git CACHE STRING "The git that the shim tries before those on PATH")

lanekeep_library(lanekeep_shim LINKS lanekeep_common)
target_compile_definitions(lanekeep_shim PRIVATE LANEKEEP_BUILT_IN_GIT="${LANEKEEP_BUILT_IN_GIT}")
lanekeep_program(git_shim MAIN main.cpp OUTPUT git INTO libexec/lanekeep GUEST LINKS lanekeep_shim)

# Each line of the shim runs once, so its time goes into page faults, and smaller is faster.
target_compile_options(lanekeep_shim PRIVATE $<$<CONFIG:Release>:-Os>)
