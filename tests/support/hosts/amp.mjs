// A stand-in for Amp, from its documented plugin interface.
import { pathToFileURL } from "node:url"

const [path, repo, file, prompt] = process.argv.slice(2)
const plugin = (await import(pathToFileURL(path))).default

const handlers = {}
plugin({
  on: (name, handler) => { handlers[name] = handler },
  system: { workspaceRoot: pathToFileURL(repo) },
  helpers: {
    shellCommandFromToolCall: (e) => (e.tool === "Bash" ? { command: e.input.cmd } : null),
    filesModifiedByToolCall: (e) => (e.input.path ? [pathToFileURL(e.input.path)] : null),
  },
})
const fire = (name, event) => handlers[name]({ thread: { id: "T-1" }, ...event })
const done = { status: "done", input: {} }
console.log(JSON.stringify([
  await fire("agent.start", { message: prompt }),
  await fire("tool.result", { ...done, toolUseID: "1", tool: "create_file", input: { path: file } }),
  await fire("tool.result", { ...done, toolUseID: "2", tool: "Bash", input: { cmd: "make" },
                              output: { output: "no rule", exitCode: 2 } }),
  await fire("tool.result", { ...done, toolUseID: "3", tool: "Grep", status: "error", error: "no match" }),
  await handlers["tool.result"](null),
  await fire("agent.end", { status: "done",
                            messages: [{ role: "assistant", content: [{ type: "text", text: "Done." }] }] }),
]))
