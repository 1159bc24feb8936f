#!/bin/sh
# enter_root.sh ROOT SHARED COMMAND...
# Runs COMMAND with ROOT as its whole file system, but for the folder SHARED, and ends all that it started.
# A chroot would not do: no user namespace can be made in one.
set -eu
# shellcheck disable=SC2016 # The inner shell expands these.
exec unshare --mount --pid --fork --kill-child sh -euc '
  root=$1 shared=$2 here=$PWD
  shift 2
  mount --bind "$root" "$root"
  mount -t proc proc "$root/proc"
  mount --rbind /dev "$root/dev"
  mount --rbind /sys "$root/sys"
  mkdir -p "$root$shared"
  mount --bind "$shared" "$root$shared"
  cd "$root"
  pivot_root . mnt
  umount --lazy /mnt
  cd "$here"
  "$@"' sh "$@"
