#!/bin/sh
# evidence.sh BUILD_DIR [FILES]
# Times lane-evidence against `git status --porcelain -uall` on one repository of FILES (default 100,000)
# small tracked files, 50 to a folder, packed, with a fresh index and a warm page cache. After the snapshot
# ten files are edited and ten added, so both sides have something to find. Git has its default settings
# and does not rewrite its index. The last row is the snapshot again under `* text=auto`, where it must also
# find out which files git converts. Peak memory divided by FILES is the memory a file.
set -eu
build=$(cd "$1" && pwd)
files=${2:-100000}
rounds=${LANEKEEP_BENCH_ROUNDS:-20}
scratch=$(mktemp -d /var/tmp/lanekeep-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export HOME="$scratch" GIT_CONFIG_NOSYSTEM=1 GIT_OPTIONAL_LOCKS=0

git init -q -b main "$scratch/repo"
cd "$scratch/repo"
awk -v files="$files" 'BEGIN {
  print "commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 0"
  print "M 644 inline .gitignore\ndata 12\n*.o\n/build/\n"
  for (i = 0; i < files; i++) {
    text = "int value = " i ";"
    printf "M 644 inline src/part%d/module%d/source_%d.c\ndata %d\n%s\n", i / 2500, i / 50, i, length(text) + 1, text
  }
}' | git fast-import --quiet
git reset -q --hard
sleep 1 # Git compares its index's age with a file's in whole seconds, and rereads those as young as it.
git update-index -q --refresh --force-write-index

against_git() {
  label=$1 target=$2
  shift 2
  "$build/bench/ratio" "$label, $files files, against \`git status\`" "$target" "$rounds" \
    "$build/bin/lane-evidence" "$@" ::: git status --porcelain -uall
}

"$build/bin/lane-evidence" snapshot . >../before.json
for i in 0 1 2 3 4 5 6 7 8 9; do
  echo edit >>"src/part0/module0/source_$i.c"
  echo new >"src/part0/new_$i.c"
done
against_git "\`check\`" 1.0 check --before ../before.json . write 'src/**'
against_git "\`snapshot\`" 1.5 snapshot .
echo '* text=auto' >.gitattributes
against_git "\`snapshot\` under \`text=auto\`" 1.5 snapshot .
