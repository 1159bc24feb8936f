find_package(ZLIB REQUIRED)
# Headers only: git/libgit2.cpp loads the library when it is first needed, and says why.
pkg_check_modules(LIBGIT2 REQUIRED libgit2>=1.1)

lanekeep_library(lanekeep_evidence FOLDERS . git patch tree
  LINKS lanekeep_common ${LANEKEEP_CRYPTO} ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(lanekeep_evidence SYSTEM PRIVATE ${LIBGIT2_INCLUDE_DIRS})
if(APPLE) # dlopen does not look where Homebrew puts it.
  target_compile_definitions(lanekeep_evidence PRIVATE
    LANEKEEP_LIBGIT2_PREFIX="${LIBGIT2_LIBDIR}/libgit2." LANEKEEP_LIBGIT2_SUFFIX=".dylib")
else()
  target_compile_definitions(lanekeep_evidence PRIVATE LANEKEEP_LIBGIT2_PREFIX="libgit2.so." LANEKEEP_LIBGIT2_SUFFIX="")
endif()

lanekeep_program(lane-evidence MAIN main.cpp LINKS lanekeep_evidence lanekeep_host)
