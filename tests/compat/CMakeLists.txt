lanekeep_tests(compat LABEL system LINKS lanekeep_transfer lanekeep_broker lanekeep_image
  NEEDS programs)
