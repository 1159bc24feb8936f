# The tar reader alone needs nothing but libc. The shared library would bring libxml2, ICU and a dozen
# more into every start of `lane`, and could not go into the static lane-guest at all.
find_library(LANEKEEP_LIBARCHIVE NAMES libarchive.a REQUIRED)
find_path(LANEKEEP_LIBARCHIVE_INCLUDE archive.h REQUIRED)

lanekeep_library(lanekeep_tar LINKS lanekeep_sys ${LANEKEEP_LIBARCHIVE})
target_include_directories(lanekeep_tar SYSTEM PRIVATE ${LANEKEEP_LIBARCHIVE_INCLUDE})
