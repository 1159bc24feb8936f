#!/usr/bin/env bash
# record.sh BUILD_DIR >PICTURE.svg: draws `lane claude` from its start to the applied change, for the README.
# The programs are the real ones, in tmux. Only the model is scripted, and its key is made up.
# It all runs in namespaces of its own, with no route out, so the project can have a path that is nobody's.
set -euo pipefail
[ -n "${SEALED-}" ] || SEALED=1 exec unshare --net --map-root-user --pid --fork --kill-child --mount-proc "$0" "$@"
here=$(realpath "$(dirname "$0")")
bin=$(realpath "$1")/bin
mount -t tmpfs tmpfs /srv
mkdir -p /srv/{greeter/src,home/.config/lanekeep,model}
cd /srv/greeter

as_newcomer() {
  env -i PATH="$bin:$LANEKEEP_TEST_AGENTS:$LANEKEEP_TEST_NODE:/usr/bin:/bin" HOME=/srv/home LANG=C.UTF-8 \
    ANTHROPIC_API_KEY=made-up ANTHROPIC_BASE_URL="${url-}" "$@"
}
pane() { as_newcomer tmux -u -S /srv/tmux "$@"; }
wait_for() {
  for _ in {1..300}; do
    [[ $(pane capture-pane -p) != *"$1"* ]] || return 0
    sleep 0.2
  done
  pane capture-pane -p >&2
  echo "record.sh: the screen never showed: $1" >&2
  exit 1
}
enter() { pane send-keys -l "$1" \; run-shell 'sleep 0.5' \; send-keys Enter; }
keep_screen() { sleep 1 && pane capture-pane -e -p >"/srv/$1"; }

echo 'echo helo' >src/greet.sh
echo 'sh src/greet.sh | grep hello' >test.sh
echo .env >.gitignore
echo 'DATABASE_PASSWORD=made-up' >.env
echo '{"tests": ["sh test.sh"]}' >../home/.config/lanekeep/config.jsonc
as_newcomer sh -ec 'git config --global user.name You; git config --global user.email you@example.invalid
  git init -q -b main; git add -A; git commit -qm "Start the greeter"'

cat >../model/calls <<'END'
{"Read": {"file_path": "/srv/greeter/src/greet.sh"},
 "Edit": {"file_path": "/srv/greeter/src/greet.sh", "old_string": "helo", "new_string": "hello"}}
END
printf %s "sh test.sh && git commit -am 'Fix the greeting'" >../model/command
# This brings the loopback device up.
python3 -c 'import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH14x", b"lo", 0x41))'
coproc model { python3 "$here/../../tests/lane/agents/support/model.py" ../model; }
read -r port <&"${model[0]}"
url=http://127.0.0.1:${port#*=}

pane new-session -d -x 100 -y 32 "PS1='\$ ' bash --norc"
wait_for '$'
enter 'lane claude'
wait_for 'bypass permissions on'
enter 'The greeting has a typo. Fix it, test it and commit.'
wait_for 'The scripted work is done.'
keep_screen working
enter /exit
wait_for '[a]pply'
pane send-keys a
wait_for 'applied'
enter 'git status --short'
wait_for 'M src/greet.sh'
keep_screen landed
# The agent has a screen of its own. What `lane` printed before and after it is on the shell's.
sed '/^$/,$d' /srv/landed >/srv/before
sed '1,/^$/d' /srv/landed >/srv/after
python3 "$here/draw.py" '1. Start your agent in a lane.' /srv/before \
  '2. Work with it as usual. It edits, tests and commits in a private copy.' /srv/working \
  '3. When it ends, lanekeep checks the work and runs your tests. One key lands the change.' /srv/after
