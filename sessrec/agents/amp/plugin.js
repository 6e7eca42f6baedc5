const pathOf = (uri) => {
  const text = String(uri)
  return text.startsWith("file:") ? decodeURIComponent(new URL(text).pathname) : text
}

const textOf = (content) =>
  Array.isArray(content)
    ? content.filter((block) => block.type === "text").map((block) => block.text).join("\n")
    : content

// Only for these tools: the diff of `undo_edit`, for one, has lines that the agent didn't write.
function editText({ tool, input, output }) {
  if (tool === "create_file") return { content: hashable(input?.content) }
  if (tool !== "edit_file") return {}
  return { diff: hashable(output?.diff), old: hashable(input?.old_str), new: hashable(input?.new_str) }
}

export default function (amp) {
  // The plugin's own folder is .amp/plugins, not the workspace.
  const tell = (name, event, fields) => {
    const root = amp.system.workspaceRoot
    send(name, { session: event.thread.id, cwd: root ? pathOf(root) : undefined, ...fields })
  }

  // A command that outlasts Amp's wait is told twice: as it begins, and once a status call sees it end.
  const running = new Map() // By process id.

  function onStatus(event) {
    const call = running.get(String(event.input?.pid))
    const { exitCode, output } = event.output ?? {}
    if (!call || typeof exitCode !== "number") return
    running.delete(String(event.input.pid))
    tell("command", event, { ...call, exit_code: exitCode, output })
  }

  function onResult(event) {
    if (event.tool === "shell_command_status") return onStatus(event)
    const call = { id: event.toolUseID, tool: event.tool }
    const command = amp.helpers.shellCommandFromToolCall(event)?.command
    const paths = (amp.helpers.filesModifiedByToolCall(event) ?? []).map(pathOf)
    const output = typeof event.output === "string" ? event.output : event.output?.output
    const workdir = event.input?.cwd ?? event.input?.workdir
    if (command && event.output?.pid && typeof event.output.exitCode !== "number") {
      running.set(String(event.output.pid), { ...call, command, workdir })
      return tell("command", event, { ...call, command, workdir, running: true })
    }
    if (event.status === "rejected-by-user") return tell("declined", event, { ...call, command, path: paths[0] })
    if (event.status !== "done") {
      const message = String(event.error?.message ?? event.error ?? event.status)
      return tell("error", event, { ...call, command, path: paths[0], message })
    }
    if (command) tell("command", event, { ...call, command, workdir, exit_code: event.output?.exitCode, output })
    const patch = hashable(event.input?.patchText)
    if (patch && paths.length) return tell("edit", event, { ...call, path: paths[0], patch })
    for (const path of paths) tell("edit", event, { ...call, path, ...editText(event) })
  }

  function onEnd(event) {
    const messages = (event.messages ?? []).filter((message) => message.role === "assistant")
    const last = messages.pop()
    for (const text of messages.map((message) => textOf(message.content))) if (text) tell("remark", event, { text })
    const error = (event.status ?? "done") === "done" ? undefined : `The turn ended: ${event.status}.`
    tell("stop", event, { reply: textOf(last?.content), model: last?.usage?.model, error })
  }

  try {
    amp.on("agent.start", quietly((event) => tell("prompt", event, { prompt: event.message }), {}))
    // These two must return nothing: a value would replace the result, or start another turn.
    amp.on("tool.result", quietly(onResult))
    amp.on("agent.end", quietly(onEnd))
  } catch {}
}
