lanekeep_tests(proof LABEL system LINKS lanekeep_proof NEEDS programs)
