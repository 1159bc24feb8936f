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

write_sources() { # COUNT, of 2 KiB each, in folders of fifty
  python3 - "$1" <<'END'
import os, sys
for n in range(int(sys.argv[1])):
    folder = f"{n // 2500}/{n // 50}"
    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/{n}.c", "w") as file:
        file.writelines(f"int function_{n}_{line}(void) {{ return {n * line}; }}\n" for line in range(48))
END
}
