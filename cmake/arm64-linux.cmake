# Toolchain: Linux on arm64, with Debian's cross compiler. The libraries for it are in the folder that
# $LANEKEEP_ARM64_LIBRARIES names (scripts/cross.sh makes one), or else installed as PACKAGE:arm64.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# Runs the tests, and the program that compiles the guard's seccomp filters.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)

set(LANEKEEP_ARM64_LIBRARIES "$ENV{LANEKEEP_ARM64_LIBRARIES}" CACHE PATH "Unpacked arm64 -dev packages")
set(CMAKE_FIND_ROOT_PATH ${LANEKEEP_ARM64_LIBRARIES})
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${LANEKEEP_ARM64_LIBRARIES}")
set(ENV{PKG_CONFIG_LIBDIR} "${LANEKEEP_ARM64_LIBRARIES}/usr/lib/aarch64-linux-gnu/pkgconfig")
