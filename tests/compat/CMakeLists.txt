lanekeep_tests(compat LABEL system LINKS lanekeep_registry lanekeep_broker lanekeep_evidence lanekeep_image
  NEEDS programs)
