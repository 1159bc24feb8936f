# shellcheck shell=bash
# Building for other machines. Needs scripts/setup.sh.

readonly ARM64_PACKAGES=(libre2-dev libseccomp-dev libarchive-dev libgtest-dev libgmock-dev librapidcheck-dev)
readonly ARM64_TOOLS=build/libexec/lanekeep/guest-arm64
readonly ZIG_VERSION=0.15.2

# Prints a folder that holds those packages' arm64 builds, unpacked. apt fetches them and checks their
# signatures with lists of its own, so this machine's dpkg gains no architecture.
arm64_libraries() {
  local prefix
  prefix=$(tools_folder)/arm64-libraries
  if [ "$(cat "$prefix/installed" 2>/dev/null)" != "${ARM64_PACKAGES[*]}" ]; then
    note "unpacking ${ARM64_PACKAGES[*]} for arm64 into $prefix"
    (
      umask 022 && rm -rf "$prefix" && mkdir -p "$prefix/apt/lists/partial" && cd "$prefix/apt" && : >status || exit
      apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State=$PWD" -o "Dir::State::status=$PWD/status" -o "Dir::Cache=$PWD")
      "${apt[@]}" update || true # A source that has nothing for arm64 need not stop us.
      "${apt[@]}" download "${ARM64_PACKAGES[@]}" || exit
      for package in *.deb; do dpkg-deb --extract "$package" "$prefix" || exit; done
      rm -rf "$prefix/apt" && echo "${ARM64_PACKAGES[*]}" >"$prefix/installed"
    ) >&2 || return 1
  fi
  echo "$prefix"
}

# Unless the caller has the libraries already. Ubuntu keeps arm64 on another mirror, which apt may not know.
prepare_arm64() {
  install_packages cross
  [ -n "${LANEKEEP_ARM64_LIBRARIES+set}" ] || LANEKEEP_ARM64_LIBRARIES=$(arm64_libraries) ||
    die "could not fetch ${ARM64_PACKAGES[*]} for arm64. Unpack them in a folder, and name it in" \
      "LANEKEEP_ARM64_LIBRARIES; or install each as PACKAGE:arm64, and set that variable to nothing."
  export LANEKEEP_ARM64_LIBRARIES
}

# Prints a folder that holds qemu-aarch64-static. Installed, its package would register it for the whole machine.
static_emulator() {
  local prefix
  prefix=$(tools_folder)/qemu-user-static
  if [ ! -x "$prefix/usr/bin/qemu-aarch64-static" ]; then
    note "unpacking qemu-user-static into $prefix"
    (
      umask 022 && rm -rf "$prefix" && mkdir -p "$prefix" && cd "$prefix" &&
        apt-get -qq -o "APT::Sandbox::User=$(id -un)" download qemu-user-static &&
        dpkg-deb --extract ./*.deb . && rm ./*.deb
    ) >&2 || return 1
  fi
  echo "$prefix/usr/bin"
}

prepare_portability_tests() {
  local folder
  build_arm64_guest
  export LANEKEEP_TEST_ARM64_TOOLS=$PWD/$ARM64_TOOLS
  if folder=$(static_emulator); then export PATH=$PATH:$folder; fi
  if folder=$(conda_tool zig "zig=$ZIG_VERSION" zig); then export LANEKEEP_TEST_ZIG=$folder/zig; fi
}

# Leaves the guest tools where build/bin/lane looks for them.
build_arm64_guest() {
  local place=$PWD/$ARM64_TOOLS
  prepare_arm64
  cmake --preset guest-arm64 --log-level=WARNING >/dev/null
  cmake --build build-guest-arm64 --parallel "$(nproc)" --target programs >&2
  cmake --install build-guest-arm64 --prefix "$place" >/dev/null
  note "the guest tools for arm64 are in $place"
}
