#!/usr/bin/env bash
# make_fixture.sh INSTALL ARCHIVE: has the release in INSTALL write one of everything that lanekeep stores.
#
# Stored files name their work tree, so this works in /srv, in a mount namespace of its own, and the tests unpack
# the archive there again. It needs root, and a VM image of that release, which it builds in $LANEKEEP_CACHE.
# shellcheck disable=SC2016 # The lanes' shells expand these.
set -euo pipefail
install=$(readlink -f "$1")
archive=$(readlink -f "$2")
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
cd /srv
rm -rf state/lanes/*/live-* state/registry.db-shm state/vms
tar --create --gzip --file "$archive" --sort=name --numeric-owner home/.gitconfig image policy.jsonc repo said snapshot.json state
