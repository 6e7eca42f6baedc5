// A stand-in for OpenCode 2, from the shapes of its events.
import { pathToFileURL } from "node:url"

const [path, repo, file, prompt, calls = "[]"] = process.argv.slice(2)
const plugin = (await import(pathToFileURL(path))).default

const hooks = {}
const hook = async (name, handler) => { hooks[name] = handler }
let release, finished
const released = new Promise((resolve) => { release = resolve })
const ended = new Promise((resolve) => { finished = resolve })
async function* subscribe() {
  await released
  yield { type: "session.step.ended" }
  yield { type: "session.text.ended", data: { sessionID: "s", text: "Done." } }
  yield { type: "session.execution.succeeded", data: { sessionID: "s" } }
  finished()
}
await plugin.setup({ location: { directory: repo }, session: { hook }, tool: { hook }, event: { subscribe } })
const call = (id, tool, input, rest) => hooks["execute.after"]({ sessionID: "s", id, tool, input, ...rest })
const started = await hooks.prompt({ sessionID: "s", messageID: "m", prompt: { text: prompt } })
for (const [n, { tool, input, ...rest }] of JSON.parse(calls).entries()) await call(`m${n}`, tool, input, rest)
console.log(JSON.stringify([
  started,
  await call("1", "write", { path: file, content: "the line that the plugin saw\n" },
             { status: "completed", result: { output: { existed: false } } }),
  await call("2", "shell", { command: "make" }, { result: { output: { output: "no rule" }, metadata: { exit: 2 } } }),
  await call("3", "grep", {}, { status: "error", error: { message: "no match" } }),
  await hooks["execute.after"](null),
]))
release()
await ended
