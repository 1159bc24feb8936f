# lane-qemu is copied to where the VM's account can run it, so it must need nothing from the install.
lanekeep_library(lanekeep_lima_qemu FOLDERS qemu LINKS lanekeep_sys)
lanekeep_program(lane-qemu MAIN qemu/main.cpp INTO libexec/lanekeep STATIC LINKS lanekeep_lima_qemu)

lanekeep_library(lanekeep_lima LINKS lanekeep_lima_qemu lanekeep_image lanekeep_relay lanekeep_transfer
  Threads::Threads)
target_link_libraries(lanekeep_run PUBLIC lanekeep_lima)

lanekeep_library(lanekeep_vm_commands FOLDERS commands LINKS lanekeep_lima lanekeep_agents)
target_link_libraries(lanekeep_cli PUBLIC lanekeep_vm_commands)
