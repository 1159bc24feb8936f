#!/usr/bin/env bash
# front_door.sh BUILD_DIR: from the command to the agent's first prompt on a terminal, in a repository of 10,000 files.
# The bare agent has been run there before, so it asks nothing. Each conversation ends at once, with nothing changed.
# Both run in a network of their own with no route out, on a made-up key and a scripted model.
# Their processes are apart too, since Codex leaves a daemon behind.
set -euo pipefail
[ -n "${SEALED-}" ] || SEALED=1 exec unshare --net --map-root-user --pid --fork --kill-child --mount-proc "$0" "$@"
here=$(realpath "$(dirname "$0")")
PATH=$(realpath "$1")/bin:$LANEKEEP_TEST_AGENTS:$LANEKEEP_TEST_NODE:$PATH
# shellcheck source=tests/bench/support/repository.sh
. "$here/support/repository.sh"
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/repo" "$scratch/home/.codex"
cd "$scratch/repo"
write_sources 10000
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=gc.auto GIT_CONFIG_VALUE_0=0 commit_all
git gc -q

cat >../home/.claude.json <<END
{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["made-up"]}, "bypassPermissionsModeAccepted": true,
 "hasSeenAutoDefaultNudge": true, "projects": {"$PWD": {"hasTrustDialogAccepted": true}}}
END
echo '{"OPENAI_API_KEY": "made-up"}' >../home/.codex/auth.json
printf 'model = "my-model"\nprojects."%s".trust_level = "trusted"\n' "$PWD" >../home/.codex/config.toml

# This brings the loopback device up.
python3 -c 'import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH14x", b"lo", 0x41))'
touch ../home/command
coproc model { python3 "$here/../lane/agents/support/model.py" ../home; }
read -r port <&"${model[0]}"
url=http://127.0.0.1:${port#*=}
sed -i "1i openai_base_url = '$url/v1'" ../home/.codex/config.toml

first_prompt() {
  env -i PATH="$PATH" HOME="$scratch/home" LANG=C.UTF-8 TERM=xterm-256color ANTHROPIC_API_KEY=made-up OPENAI_API_KEY=made-up \
    ANTHROPIC_BASE_URL="$url" IS_SANDBOX=1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 python3 "$here/support/first_prompt.py" "$@"
}
first_prompt 1.2 'bypass permissions on' claude --dangerously-skip-permissions
first_prompt - 'Ask Codex' codex --dangerously-bypass-approvals-and-sandbox
