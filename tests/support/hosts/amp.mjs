// A stand-in for Amp, from its documented plugin interface.
import { pathToFileURL } from "node:url"

const [path, repo, file, prompt, calls = "[]"] = process.argv.slice(2)
const plugin = (await import(pathToFileURL(path))).default

const handlers = {}
plugin({
  on: (name, handler) => { handlers[name] = handler },
  system: { workspaceRoot: pathToFileURL(repo) },
  helpers: {
    shellCommandFromToolCall: (e) => (e.tool === "Bash" ? { command: e.input.cmd } : null),
    filesModifiedByToolCall: (e) => (e.input.path || e.input.patchText ? [pathToFileURL(e.input.path ?? file)] : null),
  },
})
const fire = (name, event) => handlers[name]({ thread: { id: "T-1" }, ...event })
const done = { status: "done", input: {} }
const started = await fire("agent.start", { message: prompt })
for (const [n, more] of JSON.parse(calls).entries()) await fire("tool.result", { ...done, toolUseID: `m${n}`, ...more })
console.log(JSON.stringify([
  started,
  await fire("tool.result", { ...done, toolUseID: "1", tool: "create_file", input: { path: file, content: "the line that the plugin saw\n" } }),
  await fire("tool.result", { ...done, toolUseID: "2", tool: "Bash", input: { cmd: "make" },
                              output: { output: "no rule", exitCode: 2 } }),
  await fire("tool.result", { ...done, toolUseID: "3", tool: "Grep", status: "error", error: "no match" }),
  await handlers["tool.result"](null),
  await fire("agent.end", { status: "done",
                            messages: [{ role: "assistant", content: [{ type: "text", text: "Done." }] }] }),
]))
