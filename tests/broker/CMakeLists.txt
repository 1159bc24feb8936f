lanekeep_tests(broker_rulings FOLDER rulings LINKS lanekeep_broker_server)

lanekeep_library(lanekeep_broker_rig FOLDERS rig LINKS lanekeep_test_support lanekeep_broker)
lanekeep_tests(broker FOLDER served LABEL system LINKS lanekeep_broker_rig NEEDS programs)

add_executable(bench_tunnel bench/main.cpp)
target_compile_options(bench_tunnel PRIVATE -O2)
target_link_libraries(bench_tunnel PRIVATE lanekeep_broker Threads::Threads)
set_target_properties(bench_tunnel PROPERTIES
  OUTPUT_NAME tunnel RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench UNITY_BUILD OFF)

# A guest takes only static tools, which a build with sanitizers does not have.
if(NOT LANEKEEP_SANITIZE)
  lanekeep_tests(broker_vm FOLDER vm LABEL vm WHOLE TIMEOUT 3000
    LINKS lanekeep_broker_rig lanekeep_vm_test_support NEEDS programs)
  set_tests_properties(broker_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
endif()
