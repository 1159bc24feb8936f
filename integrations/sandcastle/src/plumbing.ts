// The commands by which Sandcastle moves a repository in and out. These alone run outside the guard, and
// never as they were written: a row's own script runs, with what its pattern captured as $1. So a command
// that no row knows is guarded, be it an agent's, a hook's or a later Sandcastle's.

export const WORKTREE = "/work/repo";

/** `loading` lasts until the repository is in. `inspecting` is Sandcastle's look at what has changed. */
export type Phase = "loading" | "working" | "inspecting";

export interface Plumbing {
  readonly asked: RegExp;
  readonly script: string;
  /** In any other phase the same words are somebody else's. */
  readonly only?: Phase;
  /** The phase that this command begins. */
  readonly begins?: Phase;
  /** Sandcastle would take a failure for "nothing has changed", and the work would be lost. */
  readonly vital?: true;
}

// The agent can write neither .git, nor this account's HOME, nor a folder on PATH. It can make a repository
// inside the work tree, whose settings a child git would obey, so this git can find no program to start.
//
// `diffing` overrides the tree's own attributes. Sandcastle reads a patch as UTF-8 and applies it without its
// carriage returns, so only a binary patch arrives as it was.
const PRELUDE = `
export GIT_CONFIG_NOSYSTEM=1
git() {
  PATH=/nonexistent GIT_EXEC_PATH=/nonexistent "$LANEKEEP_REAL_GIT" -C ${WORKTREE} \\
    -c core.hooksPath=/dev/null -c core.quotePath=false -c maintenance.auto=false "$@"
}
diffing() (
  trap 'rm ${WORKTREE}/.git/info/attributes' EXIT
  echo "* $1" >${WORKTREE}/.git/info/attributes && shift && git "$@" --no-renames --ignore-submodules
)
`;

const TEMP = String.raw`(/tmp/sandcastle-(?:patches-)?\w{6})`;
const COMMIT = "([0-9a-f]{40,64})";
const QUOTED = String.raw`"((?:[^"]|\\")*)"`;
const SYNC_BASE = "refs/sandcastle/sync-base";

const whole = (pattern: string): RegExp => new RegExp(`^${pattern}$`);

const PLUMBING: readonly Plumbing[] = [
  { asked: whole("mktemp -d -t (sandcastle-(?:patches-)?XXXXXX)"), script: 'mktemp -d -t "$1"' },
  { asked: whole(`ls -1 "${TEMP}"`), script: 'ls -1 "$1"' },
  { asked: whole(`rm -rf "${TEMP}"`), script: 'rm -rf "$1"' },

  // A clone does start programs, but no agent has run yet.
  {
    asked: whole(String.raw`git clone "${TEMP}/repo\.bundle" "${WORKTREE}_clone"`),
    script: `"$LANEKEEP_REAL_GIT" clone "$1/repo.bundle" ${WORKTREE}_clone`,
    only: "loading",
  },
  {
    asked: whole(`rm -rf "${WORKTREE}" && mv "${WORKTREE}_clone" "${WORKTREE}"`),
    script: `mv -T ${WORKTREE}_clone ${WORKTREE}`,
    only: "loading",
  },
  { asked: whole('git checkout "([^-].*)"'), script: 'git checkout "$1" --', only: "loading" },
  { asked: whole("git rev-parse HEAD"), script: "git rev-parse HEAD", only: "loading", begins: "working" },

  // Each run starts so. The tree is this account's own, and needs no such setting.
  { asked: whole(`git config --global --add safe.directory "${WORKTREE}"`), script: "", begins: "working" },
  { asked: whole(`git config --global user.name ${QUOTED}`), script: 'git config --global user.name "$1"' },
  { asked: whole(`git config --global user.email ${QUOTED}`), script: 'git config --global user.email "$1"' },
  { asked: whole("git rev-parse --abbrev-ref HEAD"), script: "git rev-parse --abbrev-ref HEAD" },

  {
    asked: whole(`git rev-parse --verify --quiet ${SYNC_BASE}`),
    script: `git rev-parse --verify --quiet ${SYNC_BASE}`,
    begins: "inspecting",
  },
  {
    asked: whole(String.raw`git rev-list "${COMMIT}\.\.HEAD" --count`),
    script: 'git rev-list "$1..HEAD" --count',
    only: "inspecting",
  },
  { asked: whole("git rev-parse HEAD"), script: "git rev-parse HEAD", only: "inspecting" },
  {
    asked: whole("git diff HEAD"),
    script: "diffing -diff diff --cached --binary",
    only: "inspecting",
    vital: true,
  },
  // By now every new file is staged, and so in the patch, with its mode.
  {
    asked: whole("git ls-files --others --exclude-standard"),
    script: "",
    only: "inspecting",
    begins: "working",
  },
  {
    asked: whole(String.raw`git format-patch "${COMMIT}\.\.HEAD" -o "${TEMP}"`),
    script: 'diffing -diff format-patch "$1..HEAD" -o "$2"',
  },
  { asked: whole(`git update-ref ${SYNC_BASE} ${COMMIT}`), script: `git update-ref ${SYNC_BASE} "$1"` },
  { asked: whole("git checkout --detach"), script: "git checkout --quiet --detach" },
];

/** The scripts of the operator's commit step. */
export const STEP = {
  // Leaves out submodules and nested repositories, and prints the latter.
  stage: String.raw`
    nested() { git ls-files -z --others --exclude-standard | grep -z '/$'; }
    { git ls-files -z --stage | sed -zn 's/^160000 [^\t]*\t//p'; nested; } | sed -z 's/^/:(exclude,literal)/' |
      git add --all --pathspec-from-file=- --pathspec-file-nul && { nested || true; }`,
  paths: "git diff --cached --name-only -z --no-renames --ignore-submodules",
  diff: "diffing '!diff' diff --cached",
  commit: "git commit --quiet --file=-",
} as const;

/** The words that run one of this file's scripts in the guest. */
export function unguarded(script: string, operands: readonly string[] = []): string[] {
  return ["sh", "-c", PRELUDE + script, "sh", ...operands];
}

export function plumbingFor(command: string, phase: Phase): (Plumbing & { operands: string[] }) | undefined {
  for (const row of PLUMBING) {
    const match = (row.only ?? phase) === phase ? row.asked.exec(command) : null;
    if (match) return { ...row, operands: match.slice(1).map((word) => word.replaceAll('\\"', '"')) };
  }
  return undefined;
}
