// A Sandcastle program that loses its provider's handle, as after a failed sync, and lives until its input ends.
import { createIsolatedSandboxProvider, run } from "@ai-hero/sandcastle";
import { lanekeep } from "lanekeep-sandcastle";
import { scripted } from "./support.js";

const provider = lanekeep() as unknown as Parameters<typeof createIsolatedSandboxProvider>[0];
const sandbox = createIsolatedSandboxProvider({
  name: "forgetful",
  create: async (options) => {
    const handle = await provider.create(options);
    handle.copyIn = () => Promise.reject(new Error("the sync failed"));
    handle.close = () => Promise.resolve();
    return handle;
  },
});
await run({ agent: scripted, sandbox, prompt: "true" }).catch((error: Error) => console.log(error.message));
process.stdin.resume();
