# shellcheck shell=bash
# The steps that make an OCI image into a root file system. `lane image build` sends this file to a VM, and calls
# them there in a guarded command that has a container engine. Results go in out/, and the host trusts none of them.
# After a failure, out/step names what was under way.
set -euo pipefail
export PATH=$PATH:/usr/sbin DOCKER_BUILDKIT=1
umask 022
mkdir -p out
readonly image=lanekeep/built git=/usr/lib/lanekeep/git

load() { # NUMBER NAME. An image that the host has pulled.
  docker load --quiet --input "pulled/$1.tar" >/dev/null
  rm "pulled/$1.tar"
  docker tag -- "lanekeep/pulled:$1" "$2"
}

have() { # NAME
  docker image inspect -- "$1" >/dev/null 2>&1 || docker pull -- "$1"
  docker image inspect --format '{{range .RepoDigests}}{{println .}}{{end}}' -- "$1" >>out/bases
}

take() { # NAME
  echo image >out/step
  have "$1"
  docker tag -- "$1" $image
}

build() { # FLAG... The "host" is this command's own network, whose only way out is the broker.
  local name
  echo image >out/step
  # Docker itself lets a registry on the host's loopback do without TLS, and BuildKit does not.
  sed -En 's/^\s*FROM\s+(--\S+\s+)*(host\.lane\.internal[:/][^[:space:]$]+)(\s.*)?$/\2/Ip' Dockerfile | while read -r name; do
    have "$name"
  done
  docker build --progress plain --network host --tag $image --file Dockerfile "$@" context 2>&1 | tee build.log
  sed -n 's/^#[0-9]* \[[^]]*\] FROM \([^ ]*@sha256:[0-9a-f]*\)$/\1/p' build.log >>out/bases
}

describe() {
  rm out/step
  docker image inspect --format '{{json .}}' $image >out/image.json
}

# USER FOLDER FLAG... Starts a container with the repository's files at FOLDER. They come without their history, so they
# get a repository of one commit.
open_workspace() {
  user=${1:-0} workspace=$2 variables=("${@:3}")
  # Behind a proxy that opens TLS, this command has been given the operator's authorities.
  local name
  mkdir authorities
  for name in SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO CARGO_HTTP_CAINFO PIP_CERT; do
    [ -f "${!name-}" ] || continue
    install -m 644 "${!name}" "authorities/$name"
    variables+=("--env=$name=/run/authorities/$name")
  done
  $git -C tree init --quiet --initial-branch main
  $git -C tree -c core.safecrlf=false add --all --force
  $git -C tree -c user.name=lanekeep -c user.email=lanekeep@invalid commit --quiet --allow-empty --message Files
  # With this command's resolver, a program that loses the proxy variables, as under sudo, still finds the broker.
  docker run --detach --interactive --name box --network host --user 0 --entrypoint /bin/sh \
    --volume /etc/resolv.conf:/etc/resolv.conf:ro --volume "$PWD/authorities:/run/authorities:ro" \
    --volume "$PWD/tree:$workspace" $image >/dev/null
  [ "$user" = 0 ] || docker exec box chown -R -h "$user" "$workspace"
}

set_up() { # NAME COMMAND...
  echo "$1" | tee out/step
  docker exec --user "$user" --workdir "$workspace" "${variables[@]}" --env "http_proxy=$LANE_CONTAINER_PROXY" \
    box "${@:2}"
  rm out/step
}

# Keeps what the set-up made in the workspace and git ignores, such as node_modules.
close_workspace() {
  docker exec box chown -R -h 0:0 "$workspace"
  docker kill box >/dev/null
  mkdir -p disk/prepared
  $git -C tree -c core.quotePath=false ls-files --others --ignored --exclude-standard --directory >ignored
  while IFS= read -r path; do
    # One that lies in a folder which has moved already is gone.
    [ -e "tree/$path" ] || [ -L "tree/$path" ] || continue
    mkdir -p "disk/prepared/$(dirname -- "$path")"
    mv -T "tree/${path%/}" "disk/prepared/${path%/}"
    echo "$path" >>disk/prepared.list
  done <ignored
}

# [USER WORKSPACE]. Every file becomes the agent's, which is the one account that a lane has.
pack() {
  local root=disk/root user home inodes blocks
  user=${1-$(docker image inspect --format '{{.Config.User}}' $image)}
  echo 'unpacking the image'
  docker container inspect box >/dev/null 2>&1 || docker create --name box $image none >/dev/null
  mkdir -p $root
  docker export box | tar -x --no-same-owner --no-same-permissions --delay-directory-restore \
    --anchored --exclude='dev/*' --exclude=.dockerenv -C $root
  chmod -R u+rwX disk
  if [ -n "${2-}" ]; then
    rm -rf "${root:?}$2"
    mkdir -p "$(dirname "$root$2")"
    ln -s /usr/lib/lanekeep/worktree "$root$2"
  fi

  touch $root/etc/passwd $root/etc/group
  home=$(awk -F: -v user="${user%%:*}" '$1 == user || $3 == (user == "" ? 0 : user) { print $6; exit }' $root/etc/passwd)
  grep -q '^[^:]*:[^:]*:1001:' $root/etc/passwd || echo 'agent:x:1001:1001::/var/lib/lanekeep/agent:/bin/sh' >>$root/etc/passwd
  grep -q '^[^:]*:[^:]*:1001:' $root/etc/group || echo 'agent:x:1001:' >>$root/etc/group
  printf '127.0.0.1 localhost lane\n::1 localhost\n' >$root/etc/hosts
  {
    [ ! -e $root/bin/bash ] || echo 'shell /bin/bash'
    [ ! -d "$root${home:-/none}" ] || echo "home $home"
    [ ! -d "$root$home/.local/bin" ] || echo "programs $home/.local/bin"
    ! compgen -G "$root$home/.local/lib/python*" >/dev/null || echo "python $home/.local"
    find $root -mindepth 1 -maxdepth 1 -type d ! -empty -printf 'folder /%f\n'
  } >out/facts

  inodes=$(($(find disk -printf . | wc -c) + 1024))
  blocks=$(($(du -s --block-size 4096 disk | cut -f 1) * 103 / 100 + inodes / 16 + 1024))
  mke2fs -q -t ext4 -b 4096 -I 256 -m 0 -N $inodes -O '^has_journal,^resize_inode,^metadata_csum' -d disk \
    out/root.ext4 $blocks >/dev/null
}
