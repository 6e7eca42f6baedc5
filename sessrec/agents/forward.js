// Written by `sessrec sync`. Forwards events to sessrec's launcher, and catches every error.
import { spawnSync } from "node:child_process"

const [launcher, source, ...flags] = @COMMAND@
const hasMemory = @MEMORY@

// Synchronous, because a host that is exiting doesn't wait. The launcher takes milliseconds.
function send(event, payload) {
  try {
    spawnSync(launcher, [source, event, ...flags], {
      input: JSON.stringify(payload),
      cwd: payload.cwd,
      stdio: ["pipe", "ignore", "ignore"],
      timeout: 3000,
    })
  } catch {}
  if (event === "stop") remember("Stop", payload.cwd)
}

// Runs a hook of the memory layer. At a session's start, it returns what the model is to be told.
function remember(event, cwd) {
  if (!hasMemory) return
  try {
    const options = { cwd, stdio: ["ignore", "pipe", "ignore"], timeout: 3000 }
    const { stdout } = spawnSync(launcher, ["memory", event, source], options)
    return JSON.parse(stdout).hookSpecificOutput.additionalContext
  } catch {}
}

// A handler that throws would fail the agent's tool call.
const quietly = (handler, result) => async (...given) => {
  try {
    handler(...given)
  } catch {}
  return result
}

// An edit's text, unless it is more than sessrec hashes. A huge payload would cost the event.
const hashable = (text) => (typeof text === "string" && text.length <= 2 ** 20 ? text : undefined)

