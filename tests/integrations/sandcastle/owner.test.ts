// A VM goes with the process that made it. Nothing here runs `lane reap`, or starts a lane, which would reap too.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { until, vms } from "./support.js";

function startOwner(): { process: ChildProcess; printed: () => string } {
  const program = fileURLToPath(new URL("owner.js", import.meta.url));
  const owner = spawn(process.execPath, [program], { stdio: ["pipe", "pipe", "ignore"], detached: true });
  let printed = "";
  owner.stdout.on("data", (text) => {
    printed += text;
  });
  return { process: owner, printed: () => printed };
}

const isGone = (): boolean => vms().length + readdirSync(process.env.LANEKEEP_VM_FOLDER ?? "").length === 0;

const ENDINGS: Record<string, (owner: ChildProcess) => unknown> = {
  "ends by itself": (owner) => owner.stdin?.end(),
  "is killed with its process group": (owner) => process.kill(-Number(owner.pid), "SIGKILL"),
};

for (const [how, end] of Object.entries(ENDINGS)) {
  test(`a VM whose handle was lost goes when its owner ${how}`, async (context) => {
    const owner = startOwner();
    context.after(() => owner.process.kill("SIGKILL"));
    await until("the failed sync", () => owner.printed().includes("the sync failed"));
    assert.equal(vms()[0]?.state, "running");
    end(owner.process);
    await until("the VM's end", isGone);
  });
}

test("a VM goes when its owner is killed during the boot", async (context) => {
  const owner = startOwner();
  context.after(() => owner.process.kill("SIGKILL"));
  await until("the boot", () => vms()[0]?.state === "booting");
  owner.process.kill("SIGKILL");
  await until("the VM's end", isGone);
});
