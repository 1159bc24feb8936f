#!/usr/bin/env bash
# macos.sh FOLDER: the project's own CMake files compile and link the host tools for an arm64 Mac.
# zig brings clang, libc++, and macOS's libc headers and list of symbols. The other libraries' headers are this
# machine's, and stubs stand in for the libraries themselves. Nothing that is built here can be run.
# shellcheck source=tests/portability/cross_test.sh
. "$(dirname "$0")/cross_test.sh"

[ -x "${LANEKEEP_TEST_ZIG-}" ] || skip "LANEKEEP_TEST_ZIG does not name zig"
root=$out/root
multiarch=$(g++ -print-multiarch)

# Only these, so that no header of glibc's or of Linux's is found.
link_headers() {
  mkdir -p "$root/include/openssl"
  ln -sf -t "$root/include" /usr/include/{boost,fmt,git2,nlohmann,re2,spdlog,tl,toml++} \
    /usr/include/{archive,archive_entry,git2,idn2,sqlite3,vterm,vterm_keycodes,zconf,zlib}.h
  ln -sf -t "$root/include/openssl" /usr/include/openssl/* "/usr/include/$multiarch/openssl"/*
}

# A library as Apple's SDKs give one: its name, and the symbols that it exports (from stdin).
stub() { # NAME
  printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [ arm64-macos ]' "install-name: '/stub/lib$1.dylib'" \
    'exports:' '  - targets: [ arm64-macos ]' "    symbols: [ $(sort -u | paste -sd, - | sed 's/,/, /g') ]" '...' \
    >"$root/lib/lib$1.tbd"
}

describe_libraries() {
  local name package
  mkdir -p "$root/lib/pkgconfig"
  for name in archive crypto git2 idn2 re2 sqlite3 ssl z; do
    nm --dynamic --defined-only --just-symbols "/usr/lib/$multiarch/lib$name.so" | sed 's/@.*//; s/^/_/' | stub $name
  done
  printf '%s\n' _iconv _iconv_close _iconv_open | stub iconv # A Mac has this one.
  for package in libgit2 libidn2 re2; do
    printf '%s\n' "libdir=$root/lib" "Name: $package" 'Description: stub' \
      "Version: $(pkg-config --modversion $package)" "Libs: -L$root/lib -l${package#lib}" \
      >"$root/lib/pkgconfig/$package.pc"
  done
  for package in Boost::headers nlohmann_json::nlohmann_json; do
    name=${package%%:*}
    mkdir -p "$root/share/$name"
    echo "add_library($package INTERFACE IMPORTED)" >"$root/share/$name/${name}Config.cmake"
    echo 'set(PACKAGE_VERSION_COMPATIBLE TRUE)' >"$root/share/$name/${name}ConfigVersion.cmake"
  done
}

wrap_zig() { # NAME ARGUMENT...
  mkdir -p "$root/bin"
  printf '#!/bin/sh\nexec %s "$@"\n' "$(printf '%q ' env "ZIG_GLOBAL_CACHE_DIR=$out/zig" \
    "ZIG_LOCAL_CACHE_DIR=$out/zig" "$LANEKEEP_TEST_ZIG" "${@:2}")" >"$root/bin/$1"
  chmod +x "$root/bin/$1"
}

link_headers
describe_libraries
# Debian 12's Boost is older than this libc++, and has to be told what that has dropped.
wrap_zig c++ c++ -target aarch64-macos -isystem "$root/include" -L "$root/lib" -fno-sanitize=undefined -g0 \
  -DBOOST_ASIO_HAS_STD_INVOKE_RESULT -DBOOST_NO_CXX98_FUNCTION_BASE
wrap_zig ar ar
wrap_zig ranlib ranlib

export PKG_CONFIG_LIBDIR=$root/lib/pkgconfig
configure --preset release -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR=arm64 \
  "-DCMAKE_CXX_COMPILER=$root/bin/c++" "-DCMAKE_AR=$root/bin/ar" "-DCMAKE_RANLIB=$root/bin/ranlib" \
  -DCMAKE_INSTALL_NAME_TOOL=/bin/false -DCMAKE_SKIP_RPATH=ON "-DCMAKE_FIND_ROOT_PATH=$root" -DCMAKE_PREFIX_PATH=/ \
  -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY

# RE2's symbols spell out the standard library's types, which differ. So its stub has those that are asked for.
build lanekeep_envscrub
grep -aoE '__ZNK?3re2[A-Za-z0-9_]+' "$out/build/envscrub/liblanekeep_envscrub.a" | stub re2
build programs

expected='bin/lane bin/lane-evidence libexec/lanekeep/lane-broker libexec/lanekeep/lane-qemu libexec/lanekeep/lane-signer'
cd "$out/build"
built=$(find bin libexec -type f | LC_ALL=C sort | xargs)
[ "$built" = "$expected" ] || fail "a Mac got these programs: $built"
for program in $built; do
  [ "$(od -An -N8 -tx1 "$program" | tr -d ' ')" = cffaedfe0c000001 ] || fail "$program is not for an arm64 Mac"
done
echo "linked for macOS: $built"
