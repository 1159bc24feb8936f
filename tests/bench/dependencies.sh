#!/bin/bash
# dependencies.sh BUILD_DIR: a warm `npm ci` in a lane against a bare one.
#
# The project has 300 packages of 21 files each, from a registry on loopback that wants a token. Both sides have
# their cache filled first, and neither audits. The lane's time is all of `lane run --allow-registry npm`: asking
# npm for its settings, the broker, the baseline and the verdict.
set -euo pipefail

build=$(realpath "$1")
support=$(realpath "$(dirname "$0")/../agents/support")
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch"/{home,project}
cd "$scratch/project"

coproc python3 -I "$support/registry.py" "$scratch"
IFS='=' read -r _ port <&"${COPROC[0]}"
cat >"$scratch/home/.npmrc" <<END
registry=http://127.0.0.1:$port/npm/
//127.0.0.1:$port/npm/:_authToken=$(sed -n 's/^TOKEN = "\(.*\)"/\1/p' "$support/registry.py")
audit=false
update-notifier=false
END
own() { env -i HOME="$scratch/home" PATH="${LANEKEEP_TEST_NODE:+$LANEKEEP_TEST_NODE:}$PATH" "$@"; }

git init -q .
echo node_modules >.gitignore
seq "${PACKAGES:-300}" | jq -s '{dependencies: map({"package-\(.)": "1.0.0"}) | add}' >package.json
own npm install --silent
git add . && git -c user.name=Bench -c user.email=bench@example.invalid commit -qm first

ours=("$build/bin/lane" run --allow-empty --allow-registry npm -- npm ci)
own "${ours[@]}" >/dev/null 2>&1
own "$build/bench/ratio" "warm npm ci in a lane / bare" 1.2 "${ROUNDS:-9}" "${ours[@]}" ::: npm ci
