#!/bin/sh
# after_lane.sh NAME PLACE OUTPUT NOTES
# What an operator does after a lane of the soak, however it ended, in its repository. Fails if a record cannot be
# read, or if work is lost: the lane's, or the operator's uncommitted notes, which the lane overwrites. Prints a line if it
# has landed an agent's commits.
set -eu
name=$1 place=$2 output=$3 notes="notes before $4"
die() {
  echo "$*" >&2
  exit 1
}
try() { said=$("$@" 2>&1 </dev/null) || die "$* exited $?: $said"; }
says() { case $said in *"$1"*) ;; *) return 1 ;; esac; }

here=$(dirname "$0")
folder=$LANEKEEP_HOME/lanes/$name
tree=.
[ "$place" != worktree ] || tree=$folder/tree
[ "$place" != agent ] || tree=$folder/copy/files/tree
wrote=
! grep -qs '^wrote' "$output" || wrote=yes
[ -z "$wrote" ] || [ "$(cat "$tree/$name")" = "work of $name" ] || die "the lane's work is gone"

# The commit that the agent made in its private git lands with a proof, even if the lane was cut short after it.
land_commits() {
  if grep -qx answered "$output" && grep -q PASS "$output" && ! grep -q 'space left\|disk is full' "$output"; then
    try lane timeline "$name" --json
    says '"input_tokens": 1' || die "its model's reply was not counted: $said"
  fi
  set -- lane commit "$name" --keep-commits --brief-met --attest "$here/key.pem"
  if ! "$@" >/dev/null 2>&1; then
    try lane resume "$name" -- true # As the gate advises for a lane that failed, or whose commits did not come back.
    try "$@"
  fi
  try lane verify "HEAD..lane/$name" --key "$here/key.pub"
  [ "$(git log --format=%s "HEAD..lane/$name")" = "Commit of $name" ] || die 'its commit is lost'
  [ -z "$wrote" ] || [ "$(git show "lane/$name:$name")" = "work of $name" ] || die 'its commit lacks its work'
  echo landed
  try lane discard "$name" --force
  try git update-ref "refs/landed/$name" "lane/$name"
  try git branch -D "lane/$name"
}

if said=$(lane show "$name" --json 2>&1); then
  ! says '"state": "running"' || die 'it is still running'
  judged=
  ! says '"verdict": {' || says '"code": 4' || judged=yes
  try lane log "$name" --verify
  try lane log "$name"
  if [ -n "$judged" ]; then
    try lane report "$name"
  elif [ -e "$tree/$name" ] || [ "$(cat notes)" != "$notes" ]; then
    # The way to a verdict that lane itself advises. It exits 3 if the lane had tried to commit.
    said=$(lane resume "$name" -- true 2>&1 </dev/null) || says 'FAIL: ' || die "resume failed: $said"
    try lane log "$name" --verify
    judged=yes
  fi
  if [ -n "$wrote" ]; then
    try lane diff "$name"
    says "+work of $name" || die "the patch lacks the lane's work: $said"
  fi
  if [ "$place" = in-place ] && [ -n "$judged" ]; then
    try lane undo "$name"
  elif grep -qsx committed "$output"; then
    land_commits
  elif [ -e "$tree/$name" ]; then
    ! lane discard "$name" 2>/dev/null || die 'the only copy of its work was discarded'
    try lane discard "$name" --force
  else
    try lane discard "$name" --force
  fi
else
  says 'there is no lane named' || die "show failed: $said"
  [ -z "$wrote" ] || die 'it ran, and is not in the registry'
  # Killed while it was being entered, it leaves an empty lease, which `lane prune` removes.
  case $(ls -A "$folder" 2>/dev/null) in '' | lease) ;; *) die "$folder belongs to no lane" ;; esac
fi

[ "$(cat notes)" = "$notes" ] || die "the operator's notes are lost"
[ ! -e "$name" ] || die 'its work was not undone'
