// Each test file runs in a throw-away repository, with the built `lane` on PATH: see sandcastle_test.cpp.
import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import type { AgentProvider } from "@ai-hero/sandcastle";

/** A shell line's output, on the host. */
export const sh = (line: string): string => execFileSync("sh", ["-ec", line], { encoding: "utf8" });

/** An agent that runs its prompt as a shell script. Nothing here asks for it to be guarded. */
export const scripted: AgentProvider = {
  name: "scripted",
  env: {},
  captureSessions: false,
  buildPrintCommand: ({ prompt }) => ({ command: "sh -s", stdin: prompt }),
  parseStreamLine: (line) => [{ type: "text", text: `${line}\n` }],
};

/** Sandcastle's own limit is too short for an emulated VM on a busy machine. */
export const timeouts = { gitSetupMs: 300_000 };

export const vms = (): { name: string; state: string }[] => JSON.parse(sh("lane vm list --json"));

export async function until(what: string, condition: () => boolean): Promise<void> {
  for (let tries = 0; !condition(); tries++) {
    if (tries === 3000) throw new Error(`never saw ${what}`);
    await setTimeout(100);
  }
}
