# shellcheck shell=bash
# What the packaging scripts share: questions to dpkg, and to the programs.

die() {
  echo "package: $*" >&2
  exit 1
}

# The package that owns each file. dpkg knows some of /usr/lib only as /lib.
owners_of() { # FILE...
  local real
  mapfile -t real < <(realpath -e "$@")
  { dpkg-query --search "${real[@]}" "${real[@]#/usr}" 2>/dev/null || true; } | sed '/^diversion/d; s/: .*//' | sort -u
}

owner_of() { # FILE
  owners_of "$1" | grep . || die "$1 is from no Debian package, so its licence and its source are not known"
}

sources_of() { # PACKAGE...
  # shellcheck disable=SC2016 # dpkg-query expands these.
  dpkg-query --show --showformat '${source:Package}=${source:Version}\n' "$@" | sort -u
}

needed_by() { objdump --private-headers "$@" 2>/dev/null | awk '$1 == "NEEDED" { print $2 }' | sort -u; }

dynamic_programs() { # PREFIX
  local program
  for program in "$1"/bin/* "$1"/libexec/lanekeep/*; do
    [ ! -f "$program" ] || [ -z "$(needed_by "$program")" ] || echo "$program"
  done
}

# The libraries that the programs load with dlopen, which no linker's tool can see.
loaded_libraries() {
  local folder
  folder=$(pkg-config --variable=libdir libgit2)
  echo "$folder/$(objdump --private-headers "$folder/libgit2.so" | awk '$1 == "SONAME" { print $2 }')"
}

# Adds the packages' copyright files to an install's third-party notices.
add_notices() { # PREFIX HOW PACKAGE...
  local folder=$1/share/doc/lanekeep/third-party how=$2 package
  shift 2
  mkdir -p "$folder"
  for package; do
    cp -L "/usr/share/doc/${package%:*}/copyright" "$folder/${package%:*}.copyright" ||
      die "the copyright file of $package is missing; run: sudo apt-get install --reinstall $package"
    printf '%s\t%s\t%s\n' "$how" "${package%:*}" "$(sources_of "$package")" >>"$folder/INDEX"
  done
}
