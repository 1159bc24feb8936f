find_package(Boost 1.74 REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(IDN2 REQUIRED IMPORTED_TARGET libidn2)

# What `lane` links: the rulings, and its handle on the broker. Asio and OpenSSL stay out, for a quick start.
lanekeep_library(lanekeep_broker LINKS lanekeep_common PkgConfig::IDN2)

lanekeep_library(lanekeep_broker_server FOLDERS server
  LINKS lanekeep_broker lanekeep_envscrub ${LANEKEEP_GUARD} Boost::headers OpenSSL::SSL Threads::Threads)
lanekeep_program(lane-broker MAIN server/main.cpp INTO libexec/lanekeep LINKS lanekeep_broker_server)
