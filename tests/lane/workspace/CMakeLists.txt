lanekeep_tests(transfer LABEL system LINKS lanekeep_transfer lanekeep_guest_transfer lanekeep_run NEEDS programs)
add_test(NAME transfer.every_point COMMAND transfer_test --gtest_filter=UndoFaults.*)
set_tests_properties(transfer.every_point PROPERTIES LABELS slow TIMEOUT 7200 ENVIRONMENT LANEKEEP_TEST_EVERY_POINT=1)

# A guest takes only static tools, which a build with sanitizers does not have.
if(NOT LANEKEEP_SANITIZE)
  lanekeep_tests(transfer_vm FOLDER vm LABEL vm WHOLE TIMEOUT 3000 LINKS lanekeep_vm_test_support NEEDS programs)
  set_tests_properties(transfer_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
endif()
