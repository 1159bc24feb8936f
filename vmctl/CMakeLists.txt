# lane-qemu is copied to where the VM's account can run it, so it must need nothing from the install.
lanekeep_library(lanekeep_lima_qemu FOLDERS qemu LINKS lanekeep_sys)
lanekeep_program(lane-qemu MAIN qemu/main.cpp INTO libexec/lanekeep STATIC LINKS lanekeep_lima_qemu)

lanekeep_library(lanekeep_lima LINKS lanekeep_lima_qemu lanekeep_image Threads::Threads)
