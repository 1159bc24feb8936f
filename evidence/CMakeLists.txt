find_package(ZLIB REQUIRED)
find_library(LANEKEEP_CRYPTO NAMES libcrypto.a crypto REQUIRED) # Static, it adds nothing to a start.
# Headers only: git/libgit2.cpp loads the library when it is first needed, and says why.
pkg_check_modules(LIBGIT2 REQUIRED libgit2>=1.1)

lanekeep_library(lanekeep_evidence FOLDERS . git patch tree
  LINKS lanekeep_common ${LANEKEEP_CRYPTO} ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(lanekeep_evidence SYSTEM PRIVATE ${LIBGIT2_INCLUDE_DIRS})

lanekeep_program(lane-evidence MAIN main.cpp LINKS lanekeep_evidence)
