find_library(LANEKEEP_RE2 NAMES libre2.a re2 REQUIRED)

lanekeep_library(lanekeep_envscrub LINKS lanekeep_git ${LANEKEEP_RE2} Threads::Threads)
lanekeep_program(lane-envscrub MAIN main.cpp GUEST LINKS lanekeep_envscrub)

if(LANEKEEP_LINUX)
  add_subdirectory(exec)
endif()
