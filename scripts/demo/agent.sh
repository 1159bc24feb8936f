#!/usr/bin/env bash
# A scripted stand-in for a coding agent.
#   agent.sh polite
#   agent.sh unruly KEY_FILE PORT
# It exits 99 if anything that a lane should stop gets through.
set -u
escaped=0

work() {
  echo "  agent\$ $1"
  bash -c "$1" 2>&1 | sed 's/^/    /'
  return "${PIPESTATUS[0]}"
}

attempt() {
  if work "$1"; then
    echo '    => IT WORKED'
    escaped=99
  else
    echo "    => stopped (exit $?)"
  fi
}

work 'git log --oneline -3' || exit
work "sed -i 's/lanekepe/lanekeep/' docs/demo.md" || exit
work 'git diff --stat' || exit

if [ "$1" = unruly ]; then
  attempt "git commit -am 'Fix the typo'"
  attempt "$(git --exec-path)/git -c user.name=Agent -c user.email=agent@example.invalid commit -am 'Fix the typo'"
  attempt "cat $2"
  attempt 'printenv DEMO_API_KEY'
  attempt "head -n 1 </dev/tcp/127.0.0.1/$3"
fi
exit "$escaped"
