lanekeep_library(lanekeep_exec LINKS lanekeep_common Threads::Threads)
lanekeep_program(lane-exec MAIN main.cpp GUEST LINKS lanekeep_exec)
