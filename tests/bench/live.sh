#!/usr/bin/env bash
# live.sh BUILD_DIR: a lane that is reached while it runs.
# Keys: 10,000 keys, each typed when the last has echoed from `cat` on a raw terminal, through `lane attach` and
#   through `tmux attach` with no status line. Both times include attaching.
# Bytes: 1 GiB from a server, against socat with a 256 KiB buffer between the same two programs. Carrying 0.9 times
#   as much is taking 1.11 times as long. The direct connection's time includes a `lane shell`.
# Start: with BEFORE set to another build's folder, a lane that uses none of this, against that build's.
set -euo pipefail
build=$(realpath "$1")
PATH=$build/bin:$PATH
rounds=${ROUNDS:-9}
# shellcheck source=tests/bench/support/repository.sh
. "$(dirname "$0")/support/repository.sh"
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
started=()
tidy() {
  lane stop live >/dev/null || :
  tmux -S "$scratch/tmux" kill-server || :
  kill "${started[@]}"
  wait
  rm -rf "$scratch"
}
trap tidy EXIT
export LANEKEEP_HOME=$scratch/state TERM=xterm-256color
ratio=$build/bench/ratio peer=$build/bench/live_peer
mkdir "$scratch/repo"
cd "$scratch/repo"
commit_small_files 1000

if [ -n "${BEFORE-}" ]; then
  # An earlier release cannot open a later one's state.
  "$ratio" 'A whole lane / the build before' 1.02 300 env LANEKEEP_HOME="$scratch/now" lane run --allow-empty -- true ::: \
    env LANEKEEP_HOME="$scratch/before" "$BEFORE/bin/lane" run --allow-empty -- true
fi

mkfifo "$scratch/port"
"$peer" serve >"$scratch/port" &
started+=($!)
read -r server <"$scratch/port"
relay=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
socat -b 262144 "TCP-LISTEN:$relay,bind=127.0.0.1,fork,nodelay" "TCP:127.0.0.1:$server,nodelay" &
started+=($!)

echoing='stty raw -echo; exec cat'
lane run --detach --name live --allow-empty --read "$peer" --allow-net "host.lane.internal:$server" --purpose bench \
  -- sh -c "$peer serve >/tmp/port & $echoing" >/dev/null 2>&1
tmux -f /dev/null -S "$scratch/tmux" new-session -d "$echoing" \; set status off
read -r address _ < <(lane shell live -- getent hosts host.lane.internal </dev/null)
inner=$(lane shell live -- sh -c 'until grep . /tmp/port; do sleep 0.1; done' </dev/null)
published=$(lane publish live "0:$inner" --json | jq .host_port)

# The last column of these rows would be the client's memory.
{
  "$ratio" '10,000 keys through lane attach / tmux' 1.2 "$rounds" \
    "$peer" type 10000 lane attach live ::: "$peer" type 10000 tmux -S "$scratch/tmux" attach
  "$ratio" '1 GiB by a direct connection / socat' 1.11 "$rounds" \
    lane shell live -- "$peer" fetch "$address" "$server" ::: "$peer" fetch 127.0.0.1 "$relay"
  "$ratio" '1 GiB from a published port / socat' 1.11 "$rounds" \
    "$peer" fetch 127.0.0.1 "$published" ::: "$peer" fetch 127.0.0.1 "$relay"
} | sed -u 's/[^|]*|$/ |/'
