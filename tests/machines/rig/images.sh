# shellcheck shell=bash disable=SC2154 # with.sh sets $work.
# Images that know nothing of lanekeep, made from this machine's own programs, as archives that any engine loads.
# They are named after a closed port on the loopback, so that no engine ever asks a registry for one.

archive_image() { # NAME ROOT COMMAND...
  local folder=$work/image-$1 digest
  mkdir "$folder"
  tar -c --owner=0 --group=0 -C "$2" -f "$folder/layer.tar" .
  digest=$(sha256sum <"$folder/layer.tar")
  jq -n --arg layer "sha256:${digest%% *}" --arg arch "$(dpkg --print-architecture)" '{
    architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
    config: {Entrypoint: $ARGS.positional, Env: ["PATH=/app/bin:/usr/bin:/bin", "FROM_IMAGE=yes", "IMAGE_TOKEN=made-up"]}
  }' --args "${@:3}" >"$folder/config.json"
  jq -n --arg name "127.0.0.1:1/$1:1" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' \
    >"$folder/manifest.json"
  tar -c -C "$folder" -f "$work/images/$1.tar" manifest.json config.json layer.tar
}

add_program() { # ROOT PATH
  local file
  for file in "$2" $(ldd "$2" | grep -o '/[^ ]*'); do install -D "$file" "$1$file"; done
}

# bare is one static shell, with no git, tar, /tmp or /etc. tools has BusyBox's commands, git, and a program in /app.
make_images() {
  local root=$work/root name
  mkdir -p "$work/images" "$root/bin"
  cp "$(command -v busybox)" "$root/bin"
  ln -s busybox "$root/bin/sh"
  archive_image bare "$root" /bin/busybox sleep 1000000
  for name in $(busybox --list); do [ -e "$root/bin/$name" ] || ln -s busybox "$root/bin/$name"; done
  add_program "$root" /usr/bin/git
  mkdir -p "$root"/{app/bin,etc}
  printf '#!/bin/sh\necho from /app\n' >"$root/app/bin/app-tool"
  chmod +x "$root/app/bin/app-tool"
  # As Debian's does.
  # shellcheck disable=SC2016
  echo 'PATH=/usr/bin:/bin; for file in /etc/profile.d/*.sh; do . "$file"; done' >"$root/etc/profile"
  archive_image tools "$root" /bin/false
}
