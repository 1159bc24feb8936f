// What Sandcastle holds of one sandbox: it decides how each command runs, and takes the commit step.
import { posix } from "node:path";
import type { ExecResult, IsolatedSandboxHandle } from "@ai-hero/sandcastle";
import { type Phase, plumbingFor, STEP, unguarded, WORKTREE } from "./plumbing.js";
import type { Event, Vm } from "./vm.js";

/** What has happened in the sandbox since its last commit. All of it is untrusted text. */
export interface Work {
  /** Every path that differs from the last commit, from the repository's root. */
  readonly paths: readonly string[];
  /** The change, for reading. */
  readonly diff: string;
  /** The words after `git` of each call that the shim refused, up to 100. */
  readonly refusals: readonly (readonly string[])[];
  /** Each `host:port` that the broker denied, up to 100. */
  readonly denied: readonly string[];
}

/** Returns the commit's message, or nothing to leave the work uncommitted. If it throws, none reaches the host. */
export type CommitStep = (work: Work) => string | undefined | Promise<string | undefined>;

type ExecOptions = Parameters<IsolatedSandboxHandle["exec"]>[1];

const MOST_LISTED = 100;
// Under their own names, PATH or LD_PRELOAD that are meant for the sandbox would act on `lane`, on the host.
const ENV_PREFIX = "LANEKEEP_SANDBOX_";

export class Handle implements IsolatedSandboxHandle {
  readonly worktreePath = WORKTREE;
  readonly sandboxId: string;
  readonly #vm: Vm;
  readonly #flags: readonly string[];
  readonly #env: Record<string, string>;
  readonly #commit: CommitStep | undefined;
  #phase: Phase = "loading";
  #commitStep: Promise<void> | undefined;
  readonly #refusals: string[][] = [];
  readonly #denied = new Set<string>();

  constructor(vm: Vm, flags: readonly string[], env: Record<string, string>, commit: CommitStep | undefined) {
    this.sandboxId = vm.name;
    this.#vm = vm;
    this.#flags = ["--guard", `--worktree=${WORKTREE}`, `--env-prefix=${ENV_PREFIX}`, ...flags];
    this.#env = Object.fromEntries(Object.entries(env).map(([name, value]) => [ENV_PREFIX + name, value]));
    this.#commit = commit;
  }

  async exec(command: string, options: ExecOptions = {}): Promise<ExecResult> {
    if (options.sudo) {
      throw new Error("lanekeep: a lane has no sudo; put what the command would install in the image");
    }
    const plumbing = plumbingFor(command, this.#phase);
    if (!plumbing) return this.#guarded(command, options);

    this.#phase = plumbing.begins ?? this.#phase;
    if (this.#phase === "inspecting") {
      // Sandcastle passes over the failure of its first questions, so each of them must fail.
      this.#commitStep ??= this.#takeCommitStep();
      await this.#commitStep;
    } else {
      this.#commitStep = undefined;
    }
    if (plumbing.script === "") return { stdout: "", stderr: "", exitCode: 0 };
    const result = await this.#vm.exec(unguarded(plumbing.script, plumbing.operands), {
      onLine: options.onLine,
    });
    if (plumbing.vital) succeeded(command, result);
    return result;
  }

  copyIn(hostPath: string, sandboxPath: string): Promise<void> {
    return this.#vm.copyIn(hostPath, sandboxPath);
  }

  copyFileOut(sandboxPath: string, hostPath: string): Promise<void> {
    return this.#vm.copyFileOut(sandboxPath, hostPath);
  }

  close(): Promise<void> {
    return this.#vm.close();
  }

  #guarded(command: string, options: NonNullable<ExecOptions>): Promise<ExecResult> {
    if (this.#phase === "loading") this.#phase = "working";
    return this.#vm.exec(["sh", "-c", command], {
      flags: [...this.#flags, `--workdir=${posix.resolve(WORKTREE, options.cwd ?? ".")}`],
      env: this.#env,
      stdin: options.stdin,
      onLine: options.onLine,
      onEvent: (event) => this.#note(event),
    });
  }

  #note(event: Event): void {
    if (event.event === "git_refusal" && this.#refusals.length < MOST_LISTED) {
      this.#refusals.push(event.argv ?? []);
    } else if (
      event.event === "connection" &&
      !event.allowed &&
      event.to &&
      this.#denied.size < MOST_LISTED
    ) {
      this.#denied.add(event.to);
    }
  }

  // The work is staged first, so the operator is shown just what would be committed, whatever still runs.
  async #takeCommitStep(): Promise<void> {
    const step = async (name: keyof typeof STEP, stdin?: string): Promise<string> =>
      succeeded(`the commit step (${name})`, await this.#vm.exec(unguarded(STEP[name]), { stdin }));
    const listed = (names: string): string[] => names.split("\0").slice(0, -1);

    for (const nested of listed(await step("stage"))) {
      process.emitWarning(
        `lanekeep: ${JSON.stringify(nested)} is a repository of its own, and stays in the VM`,
      );
    }
    if (!this.#commit) return;
    const paths = listed(await step("paths"));
    if (paths.length === 0) return;
    const diff = await step("diff");
    const message = await this.#commit({
      paths,
      diff,
      refusals: [...this.#refusals],
      denied: [...this.#denied],
    });
    if (message === undefined) return;
    await step("commit", message);
    this.#refusals.length = 0;
    this.#denied.clear();
  }
}

function succeeded(what: string, result: ExecResult): string {
  if (result.exitCode === 0) return result.stdout;
  throw new Error(`lanekeep: ${what} exited ${result.exitCode}: ${result.stderr.trim()}`);
}
