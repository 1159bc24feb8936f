#!/usr/bin/env bash
# make_fixture.sh INSTALL ARCHIVE: has the release in INSTALL write one of everything that lanekeep stores.
#
# Stored files name their work tree, so this works in /srv, in a mount namespace of its own, and the tests unpack
# the archive there again. It needs root, and VM images of that release, which it builds in $LANEKEEP_CACHE.
# It also needs Docker, so start it with: tests/machines/rig/with.sh INSTALL docker ...
# The lanes in /srv/repo are the same for every release. What 0.2.0 added has repositories of its own, in /srv/more.
# shellcheck disable=SC2016 # The lanes' shells expand these.
set -euo pipefail
install=$(readlink -f "$1")
archive=$(readlink -f "$2")
model=$(readlink -f "$(dirname "$0")/../lane/agents/support/model.py")
if [ -z "${FIXTURE_WORK:-}" ]; then
  work=$(mktemp -d /var/tmp/lanekeep-fixture-XXXXXX)
  trap 'rm -rf "$work"' EXIT
  chmod 755 "$work"
  FIXTURE_WORK=$work unshare --mount "$0" "$@"
  exit
fi
mount --bind "$FIXTURE_WORK" /srv
cd /srv
cp -a "$install" lanekeep
mkdir home repo said image vms
export HOME=/srv/home LANEKEEP_HOME=/srv/state LANEKEEP_VM_FOLDER=/srv/vms PATH=/srv/lanekeep/bin:/usr/bin:/usr/sbin
export LANEKEEP_VM_CPUS=1 LANEKEEP_VM_MEMORY=512MiB LANEKEEP_VM_DISK=2GiB SAMPLE=made-up-sample-key
git config --global user.name Operator
git config --global user.email operator@example.invalid
cp "$(lane image build --json | jq -r .folder)/image.json" image

cat >policy.jsonc <<'END'
{
  // One of everything.
  "name": "ready",
  "brief": "Tidy up.",
  "own": ["src", "notes"],
  "profile": "standard",
  "files": {"read": [], "write": [], "hide": [".env"]},
  "env": {"keep": ["KEPT_TOKEN"], "drop": ["DROPPED"], "set": {"MODE": "test"}},
  "network": [{"to": "docs.example.invalid:443", "purpose": "read the manual"}],
  "secrets": [{"name": "MODEL_KEY", "from": "env:SAMPLE", "upstream": "https://api.example.invalid", "url_env": "MODEL_URL"}],
  "carry": ["build"],
  "setup": ["mkdir -p build"],
  "redact": ["ACME-[0-9]{8}"],
  "limits": {"time": "60m"},
  "tests": ["grep -q lane src/main.c"]
}
END

cd repo
git init -q --initial-branch=main --template=
mkdir src docs empty
echo 'int main;' >src/main.c
echo manual >docs/manual.md
echo /build/ >.gitignore
git add -A && git commit -qm Start
lane-evidence snapshot . >../snapshot.json

lane run --name idle --allow-empty -- true
lane run --name undone -- touch stray
lane undo undone
lane run --name died --read-only -- sh -c 'echo up; exec sleep 60' >../up &
until [ -s ../up ]; do sleep 0.1; done
kill -KILL $!
wait $! || true
lane run --name committed --worktree --own committed -- touch committed
lane commit committed --brief-met -m 'Add a file'
lane run --name applied --vm --own applied -- sh -c 'echo applied >applied'
lane apply applied
lane run --name apart --vm --own docs -- sh -c 'rm docs/manual.md; echo new >docs/new.md'
lane run --name superseded --own notes -- sh -c 'echo mine >notes'
lane approve plan ../policy.jsonc
lane run --policy ../policy.jsonc -- sh -c 'echo said >~/memory; echo "// lane" >>src/main.c; rm notes
  mkdir -p new/deep; echo stray >new/deep/stray; git add -A' || [ $? = 3 ]
lane amend ready --waive-refusals --own new

lane list --json >../said/list.json
for name in $(jq -r '.lanes[].lane' ../said/list.json); do
  lane show "$name" --json >"../said/$name.json"
done

new_repository() { # NAME
  git clone -q --template= /srv/repo "/srv/more/$1"
  cd "/srv/more/$1"
}

# Ends the command and all its processes, as a power cut would. strace can hold one of them at a system call.
cut_short() { # CONDITION STRACE_ARGUMENT...
  unshare --pid --fork --kill-child --mount-proc strace -f -o /dev/null "${@:2}" &
  timeout 120 sh -c "until $1; do sleep 0.1; done"
  sleep 1
  kill -KILL $!
  wait $! || true
}

new_repository copies
head -c 4M /dev/zero >large
lane run --name private --copy --git private --own src -- sh -ec '
  for word in one two; do echo "// $word" >>src/main.c; git commit -qam "Add $word"; done'
rm large
lane run --name spare --copy --read-only -- true
lane discard spare

new_repository ignored
echo .env >>.gitignore
echo mine >.env
lane run --name ignored --own docs -- sh -c 'echo changed >.env; echo more >>docs/manual.md'

new_repository turns
mkdir /srv/model
: >/srv/model/command
coproc python3 "$model" /srv/model
IFS='=' read -r _ port <&"${COPROC[0]}"
ANTHROPIC_API_KEY=made-up-model-key ANTHROPIC_BASE_URL=http://127.0.0.1:$port \
  lane run --name turns --agent claude -- sh -ec 'for n in 1 2; do
    curl -fsS -o /dev/null "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" \
      -d "{\"model\": \"m\", \"tools\": [{\"name\": \"x\", \"input_schema\": {}}]}"
    echo $n >count
  done'

new_repository proof
openssl genpkey -algorithm ed25519 -out /srv/key.pem
openssl pkey -in /srv/key.pem -pubout -out ../key.pub
lane run --name proven -- touch proven
lane commit proven --brief-met -m Proven --attest /srv/key.pem

new_repository links
install -m 755 /dev/null ~/tool
git config --global diff.tool.textconv '$HOME/tool'
lane run --name links --allow-empty -- sh -c 'test -L ~/tool'
git config --global --remove-section diff.tool

# This stands for Codex, whose sign-in would need its maker's server.
mkdir -p ../bin ~/.config/lanekeep
cat >../bin/codex <<'END'
#!/bin/sh
[ "$1" = login ] || exec echo "$MODE $OPENAI_API_KEY"
echo '{"tokens": {"access_token": "made-up-access", "refresh_token": "made-up-refresh", "account_id": "1"}}' \
  >"$CODEX_HOME/auth.json"
END
chmod +x ../bin/codex
PATH=/srv/more/bin:$PATH lane login codex
echo '{"version": 1, "env": {"set": {"MODE": "mine"}}}' >~/.config/lanekeep/config.jsonc

new_repository container
PATH+=:$LANEKEEP_TEST_PATH
ln -s "${DOCKER_HOST#unix://}" /srv/docker.sock
export DOCKER_HOST=unix:///srv/docker.sock LANEKEEP_CHECKPOINT_EVERY=1s
read -ra on <<<"$LANEKEEP_TEST_ON"
cut_short '[ -e /srv/state/lanes/container/result/files/saved ]' \
  lane run --name container "${on[@]}" -- sh -c 'echo saved >saved; sleep 600'

mkdir ../oci
tar -c docs | docker import --change 'ENV FLAVOUR=mint' - plain
docker save --output /srv/plain.tar plain
built=$(LANEKEEP_VM_MEMORY=1536MiB LANEKEEP_VM_DISK=4GiB lane image build --name oci --from docker-archive:/srv/plain.tar --json)
cp "$(jq -r .folder <<<"$built")/image.json" ../oci
cp -r "$LANEKEEP_CACHE/roots/$(jq -r .oci.key ../oci/image.json)" ../oci/root

new_repository journal
lane run --name journal -- sh -c 'echo more | tee -a docs/manual.md >>src/main.c'
cut_short '[ ! -e docs/manual.md ]' -e inject=renameat2:delay_enter=60s:when=2 lane undo journal

# This comes last, since the next command of any kind settles it.
new_repository note
lane run --name note -- touch noted
cut_short 'git cat-file -e HEAD:noted 2>/dev/null' -P "$PWD/.git/index.lock" -e inject=openat:delay_enter=60s \
  lane commit note --brief-met -m Noted

cd /srv
rm -rf state/lanes/*/live-* state/registry.db-shm state/vms
tar --create --gzip --file "$archive" --sort=name --numeric-owner home/.gitconfig home/.config image more policy.jsonc \
  repo said snapshot.json state
