# shellcheck shell=bash
# Repositories for the benchmarks, made in the current folder.

commit_all() {
  sleep 1 # So that git's index does not doubt files as young as itself.
  git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.invalid commit -qm files
}

commit_small_files() { # COUNT, in folders of fifty
  local folder file
  for ((folder = 1; folder <= $1 / 50; ++folder)); do
    mkdir "$folder"
    for file in {1..50}; do echo "$folder $file" >"$folder/$file.txt"; done
  done
  commit_all
}
