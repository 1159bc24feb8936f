if(NOT LANEKEEP_LINUX)
  return()
endif()

add_subdirectory(transfer)

lanekeep_library(lanekeep_guest LINKS lanekeep_guard lanekeep_envscrub lanekeep_common Threads::Threads)
lanekeep_program(lane-guest MAIN main.cpp INTO libexec/lanekeep GUEST
  LINKS lanekeep_guest lanekeep_guest_transfer)
