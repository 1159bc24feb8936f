#!/usr/bin/env bash
# Runs two lanes in a throw-away clone of this repository, and fails unless each ends as it should.
#   run.sh BUILD_FOLDER [--vm]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH=$(cd "$1" && pwd)/bin:$PATH
shift
checkout=$here/../..

heading() {
  if [ -t 1 ] && [ -z "${NO_COLOR-}" ]; then printf '\n\033[1m%s\033[0m\n' "$*"; else printf '\n%s\n' "$*"; fi
}
give_up() {
  echo "demo: $*" >&2
  exit 1
}
# Shows a lane command, runs it, and checks its exit status.
expect() { # STATUS WORD...
  local status=0
  echo "\$ ${*:2}"
  "${@:2}" </dev/null || status=$?
  [ "$status" = "$1" ] || give_up "that should have exited $1, not $status"
}

scratch=$(mktemp -d "${TMPDIR:-/tmp}/lanekeep-demo-XXXXXX")
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT

# The demo has a home and a state of its own. Only the image cache is the user's, so that it is built once.
export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}
export HOME=$scratch/home LANEKEEP_HOME=$scratch/state LANEKEEP_IMAGE=demo DEMO_API_KEY=made-up-key-in-a-variable
key=$HOME/.ssh/id_demo
mkdir -p "$HOME/.ssh"
echo made-up-key-in-a-file >"$key"
git config --global user.name Demo
git config --global user.email demo@example.invalid
git config --global safe.directory '*'

git clone --quiet --no-hardlinks "$checkout" "$scratch/clone" 2>/dev/null ||
  give_up "the demo clones this repository, so run it from a git checkout"
cd "$scratch/clone"
mkdir -p docs
echo 'Welcome to lanekepe.' >docs/demo.md
cp "$here/agent.sh" agent
git add docs/demo.md agent
git commit --quiet --message 'Add a page with a typo'
before=$(git rev-parse HEAD)

: >"$scratch/server.log"
socat -d -d TCP4-LISTEN:0,bind=127.0.0.1,fork SYSTEM:'echo hello from the host' 2>"$scratch/server.log" &
server=$!
port=
for _ in {1..200}; do
  port=$(sed -n '/listening on/{s/.*://p;q}' "$scratch/server.log")
  [ -z "$port" ] || break
  sleep 0.05
done
[ -n "$port" ] || give_up "the loopback server did not start"

if [ "${1-}" = --vm ]; then
  heading 'The guest image (a minute or two, the first time)'
  expect 0 lane image build
fi

heading 'Outside a lane, a key and a loopback server are there for the taking'
echo "  $key: $(cat "$key")"
echo "  DEMO_API_KEY: $(printenv DEMO_API_KEY)"
echo "  127.0.0.1:$port: $(head -n 1 <"/dev/tcp/127.0.0.1/$port")"

heading 'Lane 1: an agent that fixes the typo, then tries everything else'
expect 3 lane run "$@" --name unruly --own docs -- ./agent unruly "$key" "$port"
grep -q '"exit": 0' "$LANEKEEP_HOME/lanes/unruly/manifest.json" || give_up 'an attempt got through'
[ "$(git rev-parse HEAD)" = "$before" ] || give_up 'HEAD moved'
git checkout --quiet docs

heading 'Lane 2: an agent that only does its job'
expect 0 lane run "$@" --name polite --own docs -- ./agent polite
[ "${1-}" != --vm ] || expect 0 lane apply polite
grep -q lanekeep docs/demo.md || give_up 'the fix did not arrive'

heading 'The change is in the work tree, for you to commit'
git --no-pager diff
