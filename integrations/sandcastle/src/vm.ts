// One VM, driven through `lane vm ... --json`.
import { type ChildProcess, spawn } from "node:child_process";
import { lstat, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { ExecResult } from "@ai-hero/sandcastle";
import { Lines } from "./lines.js";

// Half of what a JavaScript string can hold.
const MOST_OUTPUT = 256 * 2 ** 20;
// What Sandcastle's own providers keep of output that has been streamed.
const TAIL = 64 * 2 ** 10;

/** The `lane` program, and the folder that it runs in. */
export interface Lane {
  readonly program: string;
  readonly folder: string;
}

/** A line of `lane vm exec --json`. */
export type Event =
  | { event: "stdout" | "stderr"; text: string }
  | { event: "git_refusal"; argv?: string[] }
  | { event: "connection"; to?: string; allowed: boolean }
  | { event: "exit"; status: number; reason: string }
  | { event: "error"; message: string };

export interface ExecOptions {
  readonly flags?: readonly string[];
  /** Added to the variables of `lane` itself, on the host. */
  readonly env?: Readonly<Record<string, string>>;
  readonly stdin?: string | undefined;
  readonly onLine?: ((line: string) => void) | undefined;
  readonly onEvent?: (event: Event) => void;
}

interface Call {
  readonly env?: ExecOptions["env"];
  readonly stdin?: string | undefined;
  readonly onOutput: (text: string) => void;
  readonly onRemark?: (text: string) => void;
  /** Holds the process while it runs. */
  readonly running?: Set<ChildProcess>;
}

/** Runs `lane`. A failure of its own comes back as its words, and anything that a callback throws ends it. */
function call(lane: Lane, words: readonly string[], how: Call): Promise<{ failure: string | undefined }> {
  return new Promise((settle, reject) => {
    const child = spawn(lane.program, words, { cwd: lane.folder, env: { ...process.env, ...how.env } });
    how.running?.add(child);
    let said = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      try {
        how.onOutput(text);
      } catch (error) {
        child.stdout.destroy();
        child.kill("SIGKILL");
        reject(error);
      }
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      said = (said + text).slice(-TAIL);
      how.onRemark?.(text);
    });
    child.stdin.on("error", () => {}); // A command need not read its input.
    child.stdin.end(how.stdin ?? "");
    child.on("error", (cause) => {
      const advice = "put lanekeep's bin folder on PATH, or set the option `lane`";
      reject(new Error(`lanekeep: cannot run ${lane.program} (${cause.message}); ${advice}`, { cause }));
    });
    child.on("close", (status, signal) => {
      how.running?.delete(child);
      settle({ failure: status === 0 ? undefined : said.trim() || `lane ended with ${signal ?? status}` });
    });
  });
}

async function ask(lane: Lane, words: readonly string[], onRemark?: Call["onRemark"]): Promise<unknown> {
  let printed = "";
  const onOutput = (text: string): void => {
    printed += text;
  };
  const { failure } = await call(lane, words, onRemark ? { onOutput, onRemark } : { onOutput });
  if (failure !== undefined) throw new Error(failure);
  return JSON.parse(printed);
}

export class Vm {
  readonly name: string;
  readonly #lane: Lane;
  readonly #running = new Set<ChildProcess>();
  readonly #sweeper: ChildProcess;

  /** The VM belongs to this process, and stops with it even if nobody holds the result. */
  static async create(lane: Lane, flags: readonly string[]): Promise<Vm> {
    const words = ["vm", "create", "--json", `--owner=${process.pid}`, ...flags];
    const { name } = (await ask(lane, words, (text) => process.stderr.write(text))) as { name: string };
    return new Vm(lane, name);
  }

  private constructor(lane: Lane, name: string) {
    this.name = name;
    this.#lane = lane;
    // An owner's death stops the machine and deletes its disks. This removes the rest, with no wait for
    // `lane reap`: its input ends when this process does, however that comes about.
    this.#sweeper = spawn("/bin/sh", ["-c", 'read -r _; exec "$0" vm close "$1"', lane.program, name], {
      cwd: lane.folder,
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    this.#sweeper.on("error", () => {}).unref();
  }

  /** Resolves with the command's status, whatever it is. Rejects if it could not be run, or was lost. */
  async exec(command: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
    const { onLine } = options;
    const lines = onLine && new Lines(onLine, MOST_OUTPUT);
    const kept = { stdout: "", stderr: "" };
    let last: Event | undefined;
    const events = new Lines((line) => {
      const event = JSON.parse(line) as Event;
      last = event;
      options.onEvent?.(event);
      if (event.event !== "stdout" && event.event !== "stderr") return;
      const text = kept[event.event] + event.text;
      if (text.length > MOST_OUTPUT) {
        throw new Error(
          `lanekeep: the command printed more than ${MOST_OUTPUT} characters; stream it with onLine`,
        );
      }
      kept[event.event] = lines ? text.slice(-TAIL) : text;
      if (event.event === "stdout") lines?.add(event.text);
    }, MOST_OUTPUT);

    const words = ["vm", "exec", this.name, "--json", ...(options.flags ?? []), "--", ...command];
    const { failure } = await call(this.#lane, words, {
      env: options.env,
      stdin: options.stdin,
      onOutput: (text) => events.add(text),
      running: this.#running,
    });
    lines?.end();
    if (last?.event !== "exit") throw new Error(failure ?? "lane did not say how the command ended");
    const reason = last.reason === "" ? "" : `lane: ${last.reason}\n`;
    return { stdout: kept.stdout, stderr: kept.stderr + reason, exitCode: last.status };
  }

  async copyIn(hostPath: string, guestPath: string): Promise<void> {
    // With a slash at its end, `lane` would take the path for the folder to copy into.
    const destination = guestPath.replace(/(?<=.)\/+$/, "");
    await ask(this.#lane, ["vm", "copy-in", "--json", "--", this.name, resolve(hostPath), destination]);
  }

  /** Anything but a plain file is refused: whoever reads the copy would follow a link, on the host. */
  async copyFileOut(guestPath: string, hostPath: string): Promise<void> {
    await mkdir(dirname(hostPath), { recursive: true });
    const folder = await mkdtemp(resolve(dirname(hostPath), ".lane-file-"));
    const draft = join(folder, "file");
    try {
      await ask(this.#lane, ["vm", "copy-out", "--json", "--", this.name, guestPath, draft]);
      if (!(await lstat(draft)).isFile()) throw new Error(`lanekeep: ${guestPath} is not a plain file`);
      await rename(draft, hostPath);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Safe to repeat. */
  async close(): Promise<void> {
    for (const child of this.#running) child.kill("SIGKILL");
    await ask(this.#lane, ["vm", "close", "--json", this.name]);
    this.#sweeper.kill();
  }
}
