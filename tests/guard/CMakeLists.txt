lanekeep_tests(guard_unit FOLDER unit LINKS lanekeep_guard_cli lanekeep_syscall_policy)
lanekeep_tests(guard LABEL system LINKS lanekeep_guard NEEDS programs)
lanekeep_tests(guard_cli FOLDER cli LABEL system NEEDS programs)
lanekeep_tests(guard_slow FOLDER slow LABEL slow TIMEOUT 1800 NEEDS programs)

if(NOT LANEKEEP_SANITIZE) # A guest takes only static tools.
  lanekeep_tests(guard_vm FOLDER vm LABEL slow WHOLE TIMEOUT 3000 LINKS lanekeep_vm_test_support NEEDS programs)
  set_tests_properties(guard_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
endif()
