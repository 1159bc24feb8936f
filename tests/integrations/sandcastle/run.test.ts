import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "@ai-hero/sandcastle";
import { lanekeep, type Work } from "lanekeep-sandcastle";
import { scripted, sh, timeouts, vms } from "./support.js";

test("the agent is guarded unasked, and the operator's commit brings its work home", async () => {
  sh("git config user.name 'The \"Operator\" $USER'; git config user.email operator@example.invalid");
  let seen: Work | undefined;
  const result = await run({
    agent: { ...scripted, env: { COLOUR: "green", GH_TOKEN: "made-up-token" } },
    sandbox: lanekeep({
      commit: (work) => {
        seen = work;
        return "Fix it";
      },
    }),
    timeouts,
    prompt: String.raw`
      exec 2>/dev/null
      echo "colour=$COLOUR token=$GH_TOKEN"
      echo '// fixed' >>src/main.c
      printf 'caf\351\r\n' >src/é.txt
      git commit -am mine; echo "shim=$?"
      /usr/lib/git-core/git commit -am mine; echo "real=$?"`,
  });

  assert.equal(result.stdout, "colour=green token=\nshim=86\nreal=128\n");
  assert.deepEqual(seen?.paths, ["src/main.c", "src/é.txt"]);
  assert.deepEqual(seen.refusals, [["commit", "-am", "mine"]]);
  assert.match(seen.diff, /^\+\/\/ fixed$/m);
  assert.deepEqual(result.commits, [{ sha: sh("git rev-parse main").trim() }]);
  assert.equal(sh("git log -1 --format='%an: %s'"), 'The "Operator" $USER: Fix it\n');
  assert.equal(sh("tail -n 1 src/main.c; od -An -tx1 src/é.txt"), "// fixed\n 63 61 66 e9 0d 0a\n");
  assert.deepEqual(vms(), []);
});
