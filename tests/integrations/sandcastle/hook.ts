// hook.js POLICY HOOK SCRIPT: one run with a hook. It prints what the scripted agent did.
import { run } from "@ai-hero/sandcastle";
import { lanekeep } from "lanekeep-sandcastle";
import { scripted, timeouts } from "./support.js";

const [policy = "", command = "", prompt = ""] = process.argv.slice(2);
const hooks = { sandbox: { onSandboxReady: [{ command, timeoutMs: 900_000 }] } };
console.log((await run({ agent: scripted, sandbox: lanekeep({ policy }), hooks, prompt, timeouts })).stdout);
