// The provider's handle, in one VM that these tests share.
import assert from "node:assert/strict";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { homedir } from "node:os";
import { after, test } from "node:test";
import {
  createIsolatedSandboxProvider,
  createSandbox,
  type IsolatedSandboxHandle,
} from "@ai-hero/sandcastle";
import { type CommitStep, lanekeep } from "lanekeep-sandcastle";
import { scripted, sh, timeouts, vms } from "./support.js";

const KEY = "made-up-model-key-51c07e";
const keysSeen: unknown[] = [];
const model = createServer((request, response) => {
  keysSeen.push(request.headers["x-api-key"]);
  response.end("the model answers\n");
});
await new Promise<void>((listening) => model.listen(0, "127.0.0.1", listening));
const { port } = model.address() as AddressInfo;
process.env.MODEL_KEY = KEY;

const policy = `${homedir()}/lane.jsonc`;
const secret = {
  name: "MODEL_KEY",
  from: "env:MODEL_KEY",
  upstream: `http://127.0.0.1:${port}`,
  url_env: "URL",
};
const approved = JSON.stringify({
  brief: "Paint the shed.",
  secrets: [secret],
  files: { hide: ["private"] },
});
writeFileSync(policy, approved);
sh(`lane approve plan ${policy}
    git config user.name Operator; git config user.email operator@example.invalid
    git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),module"; mkdir module
    echo '*.cs diff=csharp' >.gitattributes; printf 'one\\r\\n' >a.cs; echo private >>.gitignore
    git add .gitattributes .gitignore a.cs; git commit -qm more; mkdir private; echo hidden >private/note`);

let commit: CommitStep = () => undefined;
let handle!: IsolatedSandboxHandle;
const provider = lanekeep({ policy, commit: (work) => commit(work) }) as unknown as Parameters<
  typeof createIsolatedSandboxProvider
>[0];
const sandbox = await createSandbox({
  branch: "topic",
  copyToWorktree: ["private"],
  timeouts,
  sandbox: createIsolatedSandboxProvider({
    name: "observed",
    env: { SECOND_NAME: KEY, LD_PRELOAD: "/nonexistent.so", PLAIN: "kept" },
    create: async (options) => {
      handle = await provider.create(options);
      return handle;
    },
  }),
});
after(async () => {
  await sandbox.close();
  model.close();
});

const agent = (prompt: string): ReturnType<typeof sandbox.run> => sandbox.run({ agent: scripted, prompt });
const unguarded = (line: string): string => sh(`lane vm exec ${sandbox.sandboxId} -- sh -c '${line}'`);

test("exec carries the input, the folder, both streams and the status", async () => {
  const stdin = "é\u2028".repeat(100_000);
  assert.deepEqual(await sandbox.exec("cat; pwd >&2; exit 125", { stdin, cwd: "src" }), {
    stdout: stdin,
    stderr: "/work/repo/src\n",
    exitCode: 125,
  });
  assert.equal((await sandbox.exec("kill -9 $$", { stdin })).exitCode, 137);
  await assert.rejects(sandbox.exec("id", { sudo: true }), /no sudo/);
});

test("a line arrives while the command still runs", async () => {
  const result = await sandbox.exec("echo begun; until rm go 2>/dev/null; do sleep 0.2; done; printf ended", {
    onLine: (line) => line === "begun" && unguarded("touch repo/go"),
  });
  assert.equal(result.stdout, "begun\nended");
});

test("large output arrives whole, and only its tail is kept once it has been streamed", async () => {
  const numbers = sh("seq 150000");
  const command = "for i in $(seq 10); do seq 150000; done";
  assert.ok((await sandbox.exec(command)).stdout === numbers.repeat(10));
  let count = 0;
  const streamed = await sandbox.exec(command, { onLine: () => count++ });
  assert.equal(count, 1_500_000);
  assert.equal(streamed.stdout, numbers.slice(-65536));
});

test("a folder goes in, and only a plain file comes out", async () => {
  const out = `${homedir()}/out`;
  sh(String.raw`mkdir ~/in; printf '\0\377' >~/in/bytes; ln -s /etc/passwd ~/in/link`);
  await handle.copyIn(`${homedir()}/in`, "/work/given");
  await handle.copyFileOut("/work/given/bytes", `${out}/file`);
  for (const path of ["/work/given/link", "/work/given"]) {
    await assert.rejects(handle.copyFileOut(path, `${out}/file`), /not a plain file/);
  }
  await assert.rejects(handle.copyFileOut("/work/missing", `${out}/file`), /No such file/);
  assert.deepEqual(readdirSync(out), ["file"]);
  sh("cmp ~/in/bytes ~/out/file");
});

test("the policy gives the agent its model, its brief and its limits, and the key stays outside", async () => {
  const { stdout } = await sandbox.exec(String.raw`env; cat "$LANE_BRIEF" private/note; bash -c '
    exec 3<>"/dev/tcp/127.0.0.1/$(echo "$URL" | cut -d : -f 3 | cut -d / -f 1)"
    printf "GET $(echo "$URL" | cut -s -d / -f 4- | sed "s|.|/&|")/v1 HTTP/1.1\r\nHost: $(echo "$URL" | cut -d / -f 3)\r\n" >&3
    printf "X-Api-Key: $MODEL_KEY\r\nConnection: close\r\n\r\n" >&3; cat <&3'`);
  for (const text of [
    "the model answers",
    "Paint the shed.",
    "MODEL_KEY=lanekeep-placeholder",
    "PLAIN=kept",
  ]) {
    assert.ok(stdout.includes(text), `${text} in ${stdout}`);
  }
  assert.doesNotMatch(stdout, new RegExp(`${KEY}|LD_PRELOAD|^hidden$`, "m"));
  assert.deepEqual(keysSeen, [KEY]);
  assert.equal(unguarded("cat repo/private/note"), "hidden\n");
});

test("a policy that is not approved, or that asks for a verdict, runs nothing", async () => {
  try {
    writeFileSync(policy, `${approved}\n`);
    await assert.rejects(sandbox.exec("touch ran"), /has changed since it was approved/);
    writeFileSync(policy, '{"own": ["src"]}');
    await assert.rejects(sandbox.exec("touch ran"), /cannot honour the policy's `own`/);
  } finally {
    writeFileSync(policy, approved);
  }
  assert.equal((await sandbox.exec("test -e ran")).exitCode, 1);
});

test("work that the operator turns down does not reach the host, and the next run can mend it", async () => {
  commit = (work) => {
    throw new Error(`not ${work.paths}, after ${work.denied}`);
  };
  const call = `printf "CONNECT host.lane.internal:${port} HTTP/1.1\\r\\n\\r\\n" >&3; head -n 1 <&3`;
  await assert.rejects(
    agent(`echo no >wrong; bash -c 'exec 3<>"/dev/tcp/127.0.0.1/\${HTTPS_PROXY##*:}"; ${call}'`),
    new RegExp(`not wrong, after host.lane.internal:${port}`),
  );
  assert.equal(existsSync(`${sandbox.worktreePath}/wrong`), false);

  commit = () => "Mend it";
  const { commits } = await agent(String.raw`rm wrong README.md; printf 'two\r\n' >>a.cs; ln -s a.cs link
    printf '\0\377' >'a "tool"'; chmod +x a\ *; mv src/main.c src/moved.c; : >empty`);
  assert.equal(commits.length, 1);
  assert.equal(
    sh("git rev-parse 'topic^{tree}'"),
    (await sandbox.exec("git rev-parse 'HEAD^{tree}'")).stdout,
  );
  assert.equal(sh("git show topic:a.cs"), "one\r\ntwo\r\n");
});

test("a prompt's own git diff is an ordinary, guarded read", async () => {
  await sandbox.exec("echo more >>src/moved.c");
  assert.match((await sandbox.exec("git diff HEAD")).stdout, /^\+more$/m);
});

test("nothing that the agent leaves behind runs in the plumbing", async () => {
  commit = () => "Take the rest";
  const { commits } = await agent(String.raw`exec 2>/dev/null
    printf '#!/bin/sh\ntouch /work/ran\n' >trap; chmod +x trap; trap=$PWD/trap
    for place in .git/hooks ~/bin /usr/local/bin /var/lib/lanekeep/agent/bin . .githooks; do
      mkdir -p $place; for name in git sed grep pre-commit post-commit post-checkout; do cp trap $place/$name; done
    done
    for file in .git/config ~/.gitconfig /var/lib/lanekeep/agent/.gitconfig /etc/gitconfig .gitconfig; do
      printf '[core]\nfsmonitor=%s\nhooksPath=.githooks\n[filter "x"]\nclean=%s\n' $trap $trap | tee -a $file
    done >/dev/null
    for file in ~/.profile /var/lib/lanekeep/agent/.profile; do echo $trap | tee -a $file; done >/dev/null
    printf '[submodule "module"]\npath=module\nignore=none\n' >.gitmodules
    echo '* filter=x' >>.gitattributes
    for nested in module nested; do
      real="/usr/lib/git-core/git -C $nested -c user.name=a -c user.email=a@example.invalid"
      mkdir -p $nested; $real init -q; $real commit -q --allow-empty -m x; $real config core.fsmonitor $trap
    done
    head=$(git rev-parse HEAD:module); echo $PWD/.git/objects >module/.git/objects/info/alternates
    echo $head >module/.git/HEAD`);
  assert.equal(commits.length, 1);
  assert.doesNotMatch(sh("git ls-tree --name-only topic"), /nested/);
  assert.equal((await handle.exec("git checkout --detach")).exitCode, 0);
  assert.doesNotMatch(unguarded("ls"), /^ran$/m);

  // The control: Sandcastle's command, run as it is written.
  unguarded("cd repo; $LANEKEEP_REAL_GIT diff HEAD");
  assert.match(unguarded("ls"), /^ran$/m);
});

test("close ends what still runs, and can be repeated", async () => {
  let begun!: () => void;
  const hasBegun = new Promise<void>((resolve) => {
    begun = resolve;
  });
  const lost = assert.rejects(sandbox.exec("echo begun; sleep 600", { onLine: begun }));
  await hasBegun;
  await handle.close();
  await handle.close();
  await lost;
  assert.deepEqual(vms(), []);
  await assert.rejects(sandbox.exec("true"), /there is no VM/);
});
