#!/bin/bash
# guard.sh BUILD_DIR: the guard's start against bubblewrap's, and a compile under it against a bare one.
#
# Start: `lane-guard -- true` in a fresh repository, with every protection on. bubblewrap gets the same namespaces
# (user, mount, PID, network, IPC) and a plain set of mounts: /usr, /etc, /dev, /proc, two tmpfs, the work tree and a
# read-only .git. It applies neither Landlock nor seccomp. As root, the ordinary test user is measured too.
# Compile: `c++ -O2 -c` of a file that includes some of the standard library, the guard's start included. It is
# short, so that there are rounds enough to tell 3% from noise.
set -euo pipefail

build=$(realpath "$1")
script=$(realpath "$0")
guard=$build/bin/lane-guard
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git init -q .
cat >sample.cpp <<'END'
#include <filesystem>
#include <iostream>
#include <map>
int main() {
  std::map<std::string, int> kinds;
  for (const auto& entry : std::filesystem::directory_iterator(".")) ++kinds[entry.path().extension()];
  for (const auto& [kind, count] : kinds) std::cout << kind << ' ' << count << '\n';
}
END
git add . && git -c user.name=Bench -c user.email=bench@example.invalid commit -qm first

peer=(bwrap --unshare-user --unshare-pid --unshare-net --unshare-ipc --die-with-parent --new-session
  --ro-bind /usr /usr --ro-bind /etc /etc --dev /dev --proc /proc --tmpfs /tmp --tmpfs /home
  --bind "$scratch" "$scratch" --ro-bind "$scratch/.git" "$scratch/.git")
for link in /bin /sbin /lib /lib64; do
  if [[ -L $link ]]; then peer+=(--symlink "$(readlink "$link")" "$link"); fi
done

if [[ ${2-} == --start-only ]]; then
  label="guard start, ordinary user / bubblewrap"
elif ((EUID == 0)); then
  label="guard start, root / bubblewrap"
else
  label="guard start / bubblewrap"
fi
"$build/bench/ratio" "$label" 0.6 "${ROUNDS:-300}" "$guard" -- true ::: "${peer[@]}" -- true
[[ ${2-} != --start-only ]] || exit 0

if ((EUID == 0)) && id lanekeep-test >/dev/null 2>&1; then
  as_user=(setpriv --reuid lanekeep-test --regid lanekeep-test --clear-groups env HOME=/nonexistent PATH=/usr/local/bin:/usr/bin:/bin)
  if "${as_user[@]}" test -x "$guard"; then "${as_user[@]}" "$script" "$build" --start-only; fi
fi

compile=(c++ -std=c++17 -O2 -c sample.cpp -o sample.o)
"$build/bench/ratio" "compile under the guard / bare" 1.03 "${COMPILE_ROUNDS:-81}" "$guard" -- "${compile[@]}" ::: "${compile[@]}"
