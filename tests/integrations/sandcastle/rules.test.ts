import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "@ai-hero/sandcastle";
import { type LanekeepOptions, lanekeep } from "lanekeep-sandcastle";
import { Lines } from "../../../integrations/sandcastle/src/lines.js";
import { plumbingFor } from "../../../integrations/sandcastle/src/plumbing.js";
import { scripted } from "./support.js";

test("the provider cannot be asked for a mount, and passes over no option", () => {
  assert.throws(() => lanekeep({ mounts: [] } as LanekeepOptions), /no option "mounts". A VM mounts nothing/);
  assert.throws(() => lanekeep({ polcy: "lane.jsonc" } as LanekeepOptions), /no option "polcy"/);
  assert.throws(() => lanekeep({ commit: "Fix" } as unknown as LanekeepOptions), /is a function/);
});

test("lane's own errors reach the caller", async () => {
  const start = (options: LanekeepOptions): Promise<unknown> =>
    run({ agent: scripted, sandbox: lanekeep(options), prompt: "true" });
  await assert.rejects(start({ lane: "/nonexistent/lane" }), /cannot run \/nonexistent\/lane.*on PATH/);
  await assert.rejects(start({ memory: "lots" }), /--memory/);
});

test("only the whole of a known command is plumbing", () => {
  assert.ok(plumbingFor("git checkout --detach", "working"));
  for (const command of [
    "git checkout --detach; id",
    "git checkout --detach\nid",
    "id; git checkout --detach",
    "git commit -m done",
    'rm -rf "/tmp/sandcastle-abcdef/../../work"',
    'git config --global user.name "a" && id && echo "b"',
    'git config --global core.fsmonitor "id"',
    'git format-patch "--output=/work/x..HEAD" -o "/tmp/sandcastle-patches-abcdef"',
  ]) {
    for (const phase of ["loading", "working", "inspecting"] as const) {
      assert.equal(plumbingFor(command, phase), undefined, command);
    }
  }
});

test("words that a prompt might use are plumbing only while Sandcastle needs them", () => {
  assert.ok(plumbingFor('git checkout "topic"', "loading"));
  assert.equal(plumbingFor('git checkout "topic"', "working"), undefined);
  assert.ok(plumbingFor("git diff HEAD", "inspecting"));
  assert.equal(plumbingFor("git diff HEAD", "working"), undefined);
});

test("a name is an operand, and never part of a script", () => {
  const row = plumbingFor('git config --global user.name "A \\"B\\" $(id)"', "working");
  assert.deepEqual(row?.operands, ['A "B" $(id)']);
  assert.equal(row.script, 'git config --global user.name "$1"');
});

test("lines are the same however the text is cut, and one without end is refused", () => {
  const text = "one\r\n\ntwo\u2028still two\nlast";
  for (let cut = 0; cut <= text.length; cut++) {
    const seen: string[] = [];
    const lines = new Lines((line) => seen.push(line), 20);
    lines.add(text.slice(0, cut));
    lines.add(text.slice(cut));
    lines.end();
    assert.deepEqual(seen, text.split("\n"));
  }
  assert.throws(() => new Lines(() => {}, 3).add("four"), /more than 3 characters/);
});
