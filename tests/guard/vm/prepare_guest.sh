#!/bin/sh
# prepare_guest.sh: for root in a throw-away guest that has Docker, with Debian 13's AppArmor in ./apparmor.
# It lays the guard out as the .deb does, loads the stand-ins for Ubuntu's rule, and starts Docker.
set -eu
PATH=$PATH:/usr/sbin
here=$(dirname "$(readlink -f "$0")")
test -e /run/lanekeep/host_key # Never on a real machine.

install -D /usr/local/bin/lane-guard /usr/bin/lane-guard
install -D /usr/local/libexec/lanekeep/lane-guest /usr/libexec/lanekeep/lane-guest

mount -t securityfs none /sys/kernel/security
cp -r "$here/apparmor/etc/apparmor.d" /etc
install -D -m 644 /dev/null /etc/apparmor/parser.conf # Docker cannot read past the warning about a missing one.
libraries=$(echo "$here"/apparmor/usr/lib/*-linux-gnu)
printf '#!/bin/sh\nexec %s --library-path %s %s "$@"\n' "$(echo "$libraries"/ld-linux-*)" "$libraries" \
  "$here/apparmor/usr/sbin/apparmor_parser" >/usr/sbin/apparmor_parser
chmod +x /usr/sbin/apparmor_parser

# Only Ubuntu's kernel has the setting. It treats a program without a profile as one of these two do: it
# refuses the namespace, or allows it and refuses every capability in it. A program's own profile wins.
apparmor_parser -r <<'END'
abi <abi/4.0>,
profile no-namespace flags=(attach_disconnected) {
  capability, network, mount, umount, pivot_root, signal, ptrace, unix, mqueue, /{,**} rwlkmpix,
}
profile no-capability flags=(attach_disconnected) {
  userns, network, signal, ptrace, unix, mqueue, /{,**} rwlkmpix,
}
END

modprobe overlay
dockerd --iptables=false --bridge=none </dev/null >/var/log/dockerd.log 2>&1 &
until docker info >/dev/null 2>&1; do
  kill -0 $!
  sleep 1
done
# A shell and the few programs that the tests run, with their libraries.
programs='/usr/bin/sh /usr/bin/cat /usr/bin/touch /usr/bin/true'
# shellcheck disable=SC2046,SC2086 # Both are lists of paths.
tar -ch $programs /usr/bin/lane-guard $(ldd $programs | grep -o '[[:space:]]/[^ ]*' | sort -u) 2>/dev/null |
  docker import - small >/dev/null
