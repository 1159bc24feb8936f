lanekeep_tests(image_rules FOLDER unit LINKS lanekeep_images)

# A guest takes only static tools, which a build with sanitizers does not have.
if(LANEKEEP_SANITIZE)
  return()
endif()

lanekeep_tests(images FOLDER system LABEL system LINKS lanekeep_images NEEDS programs)
lanekeep_tests(images_vm FOLDER vm LABEL vm WHOLE TIMEOUT 3000 LINKS lanekeep_vm_test_support NEEDS programs)
set_tests_properties(images_vm PROPERTIES ENVIRONMENT GTEST_FILTER=-Slow*)
add_test(NAME images_slow COMMAND images_vm_test --gtest_filter=Slow*)
set_tests_properties(images_slow PROPERTIES LABELS slow TIMEOUT 6000)
set_tests_properties(images_vm images_slow PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
