// Sandcastle's isolated-provider interface, over `lane vm`. See docs/how-to/sandcastle.md.
import { createIsolatedSandboxProvider, type IsolatedSandboxProvider } from "@ai-hero/sandcastle";
import { type CommitStep, Handle } from "./handle.js";
import { Vm } from "./vm.js";

export type { CommitStep, Work } from "./handle.js";

/** All but the last two go to `lane` as the flags of the same names. Paths start at the current folder. */
export interface LanekeepOptions {
  /** A lanekeep policy file: the network, keys, variables and limits of the sandbox's commands. */
  readonly policy?: string;
  /** A lanekeep preset, such as "claude" or "codex", which brokers that agent's key. */
  readonly agent?: string;
  readonly image?: string;
  readonly cpus?: number;
  /** Such as "8GiB". */
  readonly memory?: string;
  readonly disk?: string;
  /** The VM's lifetime, such as "60m". */
  readonly timeout?: string;
  /** The operator's commit step. Without one, the work comes back uncommitted. */
  readonly commit?: CommitStep;
  /** The `lane` program, if it is not on PATH. */
  readonly lane?: string;
}

const CREATE_FLAGS = ["image", "cpus", "memory", "disk", "timeout"] as const;
const EXEC_FLAGS = ["policy", "agent"] as const;
const OPTIONS: readonly string[] = [...EXEC_FLAGS, ...CREATE_FLAGS, "commit", "lane"];

export function lanekeep(options: LanekeepOptions = {}): IsolatedSandboxProvider {
  for (const name of Object.keys(options)) {
    if (OPTIONS.includes(name)) continue;
    const hint = /mount/i.test(name) ? "A VM mounts nothing: use copyToWorktree, or the image. " : "";
    throw new TypeError(
      `lanekeep: there is no option "${name}". ${hint}The options are ${OPTIONS.join(", ")}.`,
    );
  }
  if (options.commit !== undefined && typeof options.commit !== "function") {
    throw new TypeError('lanekeep: "commit" is a function that returns the message, such as () => "Fix it"');
  }
  const flags = (names: readonly (keyof LanekeepOptions)[]): string[] =>
    names.flatMap((name) => (options[name] === undefined ? [] : [`--${name}`, String(options[name])]));
  const lane = { program: options.lane ?? "lane", folder: process.cwd() };
  return createIsolatedSandboxProvider({
    name: "lanekeep",
    create: async ({ env }) =>
      new Handle(await Vm.create(lane, flags(CREATE_FLAGS)), flags(EXEC_FLAGS), env, options.commit),
  });
}
