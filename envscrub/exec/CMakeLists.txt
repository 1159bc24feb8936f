lanekeep_library(lanekeep_exec LINKS lanekeep_common Threads::Threads)
lanekeep_program(lane-exec MAIN main.cpp STATIC LINKS lanekeep_exec)
