# shellcheck shell=bash
# What ./dev's commands share: packages, Lima, the test account and the build.

readonly LIMA_VERSION=2.0.3
readonly AGENT_PACKAGES=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
  opencode-ai@1.19.5)
readonly SRT_PACKAGE=@anthropic-ai/sandbox-runtime@0.0.84

note() { echo "dev: $*" >&2; }
die() {
  note "$@"
  exit 1
}

as_root() {
  if [ "$EUID" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Programs fetched for development. Root's go where the unprivileged accounts that run them can read.
tools_folder() {
  if [ "$EUID" = 0 ]; then
    echo /var/cache/lanekeep-dev
  else
    echo "${XDG_CACHE_HOME:-$HOME/.cache}/lanekeep-dev"
  fi
}

packages_in() { # GROUP...
  local qemu=qemu-system-x86 group
  [ "$(uname -m)" != aarch64 ] || qemu='qemu-system-arm qemu-efi-aarch64'
  for group; do sed -n "s/@QEMU@/$qemu/; s/^$group  *//p" scripts/packages.txt; done | xargs -n 1 | sort -u
}

install_packages() { # GROUP...
  local wanted missing
  mapfile -t wanted < <(packages_in "$@")
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    note "this is not Debian or Ubuntu, so nothing is installed for you. If a step fails, install" \
      "this system's equivalents of: ${wanted[*]}"
    return
  fi
  # shellcheck disable=SC2016 # dpkg-query expands these.
  mapfile -t missing < <(printf '%s\n' "${wanted[@]}" | grep -vxFf <(
    dpkg-query -W -f '${Status} ${Package}\n' "${wanted[@]}" 2>/dev/null | sed -n 's/.* ok installed //p'))
  [ ${#missing[@]} != 0 ] || return 0
  [ "$EUID" = 0 ] || command -v sudo >/dev/null ||
    die "packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
  note "installing ${missing[*]}"
  if ! as_root apt-get update -qq || ! as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null; then
    die "could not install the packages. As root, run: apt-get install ${missing[*]}"
  fi
}

# Prints the folder that holds a conda-forge package's programs. Fails where there is no micromamba.
conda_tool() { # NAME PACKAGES PROGRAM
  local prefix packages
  read -ra packages <<<"$2"
  prefix=$(tools_folder)/$1
  if [ ! -x "$prefix/bin/$3" ]; then
    command -v micromamba >/dev/null || return 1
    note "installing $2 from conda-forge into $prefix"
    (umask 022 && micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge \
      "${packages[@]}") >&2 || return 1
  fi
  echo "$prefix/bin"
}

# Puts limactl on PATH. A copy of our own is also linked into the build, where `lane` finds it later.
find_lima() {
  command -v limactl >/dev/null && return
  local folder
  folder=$(conda_tool lima "lima-vm=$LIMA_VERSION" limactl) || return 1
  mkdir -p build/libexec/lanekeep
  ln -sfn "$folder/limactl" build/libexec/lanekeep/limactl
  export PATH=$PATH:$folder
}

lima_advice() {
  note "Lima is not installed, and only VMs need it. Put limactl $LIMA_VERSION or later on PATH" \
    "(https://lima-vm.io/docs/installation/), or install micromamba and run this again."
}

require_lima() {
  find_lima && return
  lima_advice
  exit 1
}

# Prints a folder that holds npm and a Node of at least that version, 22 at the most.
node_folder() { # [VERSION]
  if command -v npm >/dev/null && node -e "process.exit(parseInt(process.versions.node) < ${1-20} ? 1 : 0)"; then
    dirname "$(command -v npm)"
  else
    conda_tool node nodejs=22 npm
  fi
}

# Prints the folder that holds the agent programs which the presets are tested with. Their install scripts would
# run them outside a lane, so those are skipped, and the native programs are put in place here instead.
agents_folder() { # NODE_FOLDER
  local prefix modules arch=x64 baseline=-baseline
  prefix=$(tools_folder)/agents
  modules=$prefix/lib/node_modules
  [ "$(uname -m)" != aarch64 ] || arch=arm64 baseline=
  if [ "$(cat "$prefix/installed" 2>/dev/null)" != "${AGENT_PACKAGES[*]}" ]; then
    note "installing ${AGENT_PACKAGES[*]} into $prefix"
    (
      umask 022 &&
        PATH=$1:$PATH npm install --global --prefix "$prefix" --ignore-scripts --no-audit --no-fund \
          --loglevel=error "${AGENT_PACKAGES[@]}" &&
        cd "$modules/@anthropic-ai/claude-code" &&
        ln -f "node_modules/@anthropic-ai/claude-code-linux-$arch/claude" bin/claude.exe &&
        cd "$modules/opencode-ai" &&
        ln -f "node_modules/opencode-linux-$arch$baseline/bin/opencode" bin/opencode.exe &&
        echo "${AGENT_PACKAGES[*]}" >"$prefix/installed"
    ) >&2 || return 1
  fi
  echo "$prefix/bin"
}

# Puts Node on PATH, and installs what the Sandcastle provider is built, checked and tested with.
sandcastle_tools() {
  local folder package=integrations/sandcastle
  folder=$(node_folder) || return 1
  export PATH=$folder:$PATH
  cmp -s $package/package-lock.json $package/node_modules/installed && return
  note "installing the npm packages of $package"
  (umask 022 && cd $package && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2 &&
    cp package-lock.json node_modules/installed)
}

# Prints the folder that holds vite.
vite_folder() { # NODE_FOLDER
  local prefix
  prefix=$(tools_folder)/vite
  if [ ! -x "$prefix/bin/vite" ]; then
    note "installing vite into $prefix"
    (umask 022 && PATH=$1:$PATH npm install --global --prefix "$prefix" --ignore-scripts --no-audit --no-fund \
      --loglevel=error vite@6) >&2 || return 1
  fi
  echo "$prefix/bin"
}

prepare_tests() {
  if grep -qx ID=debian /etc/os-release 2>/dev/null; then install_packages debian-test; fi
  if [ "${CI-}" = true ]; then require_lima; else find_lima || lima_advice; fi
  # Run as root, the tests repeat their checks as this ordinary user.
  if [ "$EUID" = 0 ] && ! id lanekeep-test >/dev/null 2>&1; then
    note "adding the account lanekeep-test, which cannot log in"
    useradd --no-create-home --home-dir /nonexistent --shell /bin/sh lanekeep-test
  fi
  if folder=$(conda_tool git git git); then export LANEKEEP_TEST_NEW_GIT=$folder/git; fi
  # Debian's packages of these two would start a server on the machine.
  if folder=$(conda_tool openssh openssh sshd); then export LANEKEEP_TEST_SSHD=$folder; fi
  if folder=$(conda_tool postgresql postgresql psql); then export LANEKEEP_TEST_POSTGRES=$folder; fi
  if folder=$(conda_tool docker docker-cli docker); then export LANEKEEP_TEST_DOCKER=$folder; fi
  if folder=$(conda_tool cosign cosign cosign); then export LANEKEEP_TEST_COSIGN=$folder/cosign; fi
  if folder=$(node_folder); then
    export LANEKEEP_TEST_NODE=$folder
    if LANEKEEP_TEST_VITE=$(vite_folder "$folder"); then export LANEKEEP_TEST_VITE; fi
    if folder=$(agents_folder "$folder"); then export LANEKEEP_TEST_AGENTS=$folder; fi
    (sandcastle_tools) || note "could not install Sandcastle, which its tests need"
  fi
}

prepare_cluster_tests() {
  if folder=$(conda_tool kubernetes 'kubernetes=1.34 etcd cni-plugins' kubelet); then
    export LANEKEEP_TEST_KUBERNETES=$folder
  fi
}

# srt is a peer in the benchmarks, and needs a newer Node than the tests do.
prepare_benchmarks() {
  local prefix
  prefix=$(tools_folder)/peers
  LANEKEEP_BENCH_NODE=$(node_folder 22) || die "the benchmarks need Node 22 or later on PATH, or micromamba"
  if [ "$(cat "$prefix/installed" 2>/dev/null)" != "$SRT_PACKAGE" ]; then
    note "installing $SRT_PACKAGE into $prefix"
    (umask 022 && PATH=$LANEKEEP_BENCH_NODE:$PATH npm install --global --prefix "$prefix" --ignore-scripts \
      --no-audit --no-fund --loglevel=error "$SRT_PACKAGE" >&2)
    echo "$SRT_PACKAGE" >"$prefix/installed"
  fi
  export LANEKEEP_BENCH_NODE LANEKEEP_BENCH_SRT=$prefix/bin
}

configure() {
  [ -f build/build.ninja ] || cmake --preset release --log-level=WARNING >/dev/null
}

build_apart() { # PRESET TARGET...
  [ -f "build-$1/build.ninja" ] || cmake --preset "$1" --log-level=WARNING >/dev/null
  cmake --build "build-$1" --parallel "$(nproc)" --target "${@:2}" >&2
}

build() { # TARGET
  configure
  cmake --build --preset release --parallel "$(nproc)" --target "$1" >&2
}
