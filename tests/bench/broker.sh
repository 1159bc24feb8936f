#!/bin/bash
# broker.sh BUILD_DIR
#
# One client and one server on loopback, with the real lane-broker, tinyproxy or socat between them. The
# broker is handed its listener as in a lane that runs in place, and records every connection. The peers are
# at their best: tinyproxy logs nothing, and socat has a 256 KiB buffer and TCP_NODELAY. socat is a bare relay,
# and reads no CONNECT. Each new tunnel starts with a real TLS hello, which the broker alone inspects.
# Idle memory is the broker's resident size after all of that work.
set -euo pipefail

build=$1
rounds=${ROUNDS:-5}
tunnel=$build/bench/tunnel
work=$(mktemp -d)
started=()
trap 'kill "${started[@]}"; wait; rm -rf "$work"' EXIT

mkfifo "$work/ports"
"$tunnel" serve "$build/libexec/lanekeep/lane-broker" >"$work/ports" &
started+=($!)
read -r server broker tinyproxy socat <"$work/ports"

printf '%s\n' "Port $tinyproxy" 'Listen 127.0.0.1' 'Timeout 600' 'MaxClients 1000' 'LogLevel Critical' \
  "ConnectPort $server" >"$work/tinyproxy.conf"
tinyproxy -d -c "$work/tinyproxy.conf" >/dev/null 2>&1 &
started+=($!)
socat -b 262144 "TCP-LISTEN:$socat,bind=127.0.0.1,fork,nodelay,backlog=128" "TCP:127.0.0.1:$server,nodelay" &
started+=($!)
for port in "$tinyproxy" "$socat"; do
  socat -u /dev/null "TCP:127.0.0.1:$port,retry=100,interval=0.1"
done

python3 - >"$work/hello" <<'END'
import contextlib, ssl, sys
hello = ssl.MemoryBIO()
with contextlib.suppress(ssl.SSLWantReadError):
    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), hello, server_hostname="127.0.0.1").do_handshake()
sys.stdout.buffer.write(hello.read())
END

compare() {
  local ours=("$tunnel" "$2" "$broker" "$server")
  "$build/bench/ratio" "Tunnel, $1: tinyproxy" 1 "$rounds" "${ours[@]}" ::: "$tunnel" "$2" "$tinyproxy" "$server"
  "$build/bench/ratio" "Tunnel, $1: socat" 1.2 "$rounds" "${ours[@]}" ::: "$tunnel" "$2" "$socat"
}
# The last column of these rows would be the client's memory.
{
  compare '512 MiB down' download
  compare '512 MiB up' upload
  compare '5,000 round trips' chat
  compare '500 new, each with a TLS hello' "connect:$work/hello"
} | sed -u 's/[^|]*|$/ |/'

ps -o rss= --ppid "${started[0]}" |
  awk '{ printf "| Broker, idle | | | < 20 MiB %s | | | %.1f MiB |\n", ($1 < 20480 ? "met" : "missed"), $1 / 1024 }'
