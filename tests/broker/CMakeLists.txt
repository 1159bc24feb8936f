lanekeep_tests(broker_rulings FOLDER rulings LINKS lanekeep_broker_server)

lanekeep_library(lanekeep_broker_rig FOLDERS rig LINKS lanekeep_test_support lanekeep_broker)
lanekeep_tests(broker FOLDER served LABEL system LINKS lanekeep_broker_rig NEEDS lane lane-broker lane-exec)
