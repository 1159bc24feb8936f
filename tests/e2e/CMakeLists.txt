lanekeep_tests(e2e LABEL system NEEDS programs)
lanekeep_tests(own_build FOLDER own_build LABEL slow TIMEOUT 1600 NEEDS programs)
lanekeep_tests(copy FOLDER copy LABEL system NEEDS programs)
