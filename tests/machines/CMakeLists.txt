lanekeep_tests(machine_rules FOLDER rules LINKS lanekeep_machine)

# A container takes only static tools, which a build with sanitizers does not have.
if(LANEKEEP_SANITIZE)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(machines_test ${sources})
target_link_libraries(machines_test PRIVATE lanekeep_agents_test_support)
add_dependencies(machines_test programs)

# The one conformance suite, on each machine. The other suites that are named are for that machine too.
function(lanekeep_machine_test machine label)
  list(TRANSFORM ARGN APPEND .*)
  list(JOIN ARGN : suites)
  add_test(NAME machines.${machine} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rig/with.sh ${PROJECT_BINARY_DIR} ${machine}
    $<TARGET_FILE:machines_test> --gtest_filter=EveryMachine.*:${suites})
  set_tests_properties(machines.${machine} PROPERTIES
    LABELS ${label} TIMEOUT 6000 COST 500 SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

lanekeep_machine_test(local system)
lanekeep_machine_test(podman system Elsewhere InAContainer UnderAnEngine OnPodman)
lanekeep_machine_test(podman-strict system Elsewhere InAContainer)
lanekeep_machine_test(runsc system Elsewhere InAContainer UnderAnEngine)
lanekeep_machine_test(docker vm Elsewhere InAContainer UnderAnEngine WithCgroups OnDocker)
lanekeep_machine_test(lima slow Elsewhere)
lanekeep_machine_test(kubernetes slow Elsewhere InAContainer WithCgroups OnKubernetes)
set_tests_properties(machines.docker machines.lima machines.kubernetes PROPERTIES RESOURCE_LOCK vm)
