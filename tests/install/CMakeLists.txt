lanekeep_tests(help FOLDER help LABEL system LINKS lanekeep_cli lanekeep_guard_cli NEEDS programs)

# A build with sanitizers has no static tools, so it is not what is shipped.
if(LANEKEEP_SANITIZE)
  return()
endif()

lanekeep_library(lanekeep_install_test_support FOLDERS support LINKS lanekeep_agents_test_support)
lanekeep_tests(install FOLDER quick LABEL system WHOLE TIMEOUT 600
  LINKS lanekeep_install_test_support lanekeep_agents_test_support NEEDS programs)
lanekeep_tests(install_slow FOLDER slow LABEL slow WHOLE TIMEOUT 7200
  LINKS lanekeep_install_test_support lanekeep_vm_test_support NEEDS programs)
lanekeep_tests(install_claude FOLDER claude LABEL slow TIMEOUT 3600 LINKS lanekeep_install_test_support NEEDS programs)
set_tests_properties(install_slow PROPERTIES RESOURCE_LOCK vm)
