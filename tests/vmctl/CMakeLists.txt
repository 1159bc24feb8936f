lanekeep_tests(vm_rules FOLDER unit LINKS lanekeep_machine)

set(needs lane lane-qemu lane-guest lane-guard lane-envscrub lane-exec lane-broker git_shim)
# A guest takes only static tools, which a build with sanitizers does not have.
if(LANEKEEP_SANITIZE)
  return()
endif()

lanekeep_library(lanekeep_vm_test_support FOLDERS support LINKS lanekeep_test_support)
lanekeep_tests(vm_layer FOLDER system LABEL system NEEDS ${needs})
lanekeep_tests(vm FOLDER real LABEL vm WHOLE TIMEOUT 3000 LINKS lanekeep_vm_test_support NEEDS ${needs})
lanekeep_tests(vm_slow FOLDER slow LABEL slow WHOLE TIMEOUT 6000 LINKS lanekeep_vm_test_support NEEDS ${needs})
set_tests_properties(vm vm_slow PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
