const EDITS = ["write", "edit", "multiedit", "patch", "apply_patch"]
const PATCHED = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm
const REJECTION = /^(?:Error: )?The user rejected permission(?:.*? feedback: ([^]*))?/

// `opencode run` wraps an argument that has a space in quotes, and escapes those in it.
function unwrapped(text) {
  const inside = text.slice(1, -1)
  const wrapped = text === `"${inside}"` && inside.includes(" ") && !inside.replaceAll('\\"', "").includes('"')
  return wrapped ? inside.replaceAll('\\"', '"') : text
}

// Version 1 runs its plugins in the command's own process, so there the command is known.
const typedInV1 = (text) => (process.argv.includes("run") && /^"[^]* [^]*"$/.test(text) ? text.slice(1, -1).replaceAll('\\"', '"') : text)

// `details` is the call's metadata, which in version 2 is partly in its output.
function editText(input, details) {
  const diffs = [details, ...[details.results, details.files].filter(Array.isArray).flat()]
  const diff = hashable(diffs.map((one) => hashable(one?.diff ?? one?.patch) ?? "").join("\n"))
  const isNew = (details.exists ?? details.existed) === false
  const edits = Array.isArray(input.edits) ? input.edits : [input]
  if (diff?.includes("@@")) return { diff }
  if ("content" in input) return { content: hashable(input.content), original: isNew ? "" : undefined }
  return { edits: edits.map((edit) => ({ old: hashable(edit?.oldString), new: hashable(edit?.newString) })) }
}

function recorder(cwd, asTyped) {
  const turns = new Map() // By session.
  const parents = new Map() // A subagent has a session of its own.
  const commands = new Map() // By session, as typed. The next message is its expansion.
  const top = (session) => (parents.has(session) ? top(parents.get(session)) : session)
  const tell = (event, from, fields) => {
    const session = top(from)
    const turn = turns.get(session)
    const subagent = session === from ? undefined : from
    if (turn) send(event, { session, cwd, turn: turn.id, subagent, ...fields })
  }
  // Text is the reply unless a call or more text follows it.
  const tellRemark = (session) => {
    const turn = turns.get(session)
    if (turn?.reply) tell("remark", session, { text: turn.reply })
    if (turn) turn.reply = undefined
  }
  const tellQuestions = (session, id, input, details) => {
    for (const [number, asked] of (input.questions ?? []).entries())
      tell("question", session, {
        id: `${id}:${number}`,
        text: asked.question,
        options: asked.options,
        answer: details?.answers?.[number],
      })
  }
  return {
    parents,
    top,
    command(session, name, given) {
      commands.set(session, `/${name} ${asTyped(given ?? "")}`.trim())
    },
    prompt(session, id, text) {
      const prompt = commands.get(session) ?? asTyped(text)
      commands.delete(session)
      if (parents.has(session) || !prompt) return
      turns.set(session, { id })
      tell("prompt", session, { prompt })
    },
    call(session, id, tool, input, { exit_code, output, error, details }) {
      tellRemark(session)
      const command = ["bash", "shell"].includes(tool) ? input.command : undefined
      const named = [input.filePath ?? input.path].filter(Boolean)
      const patch = hashable(input.patchText)
      const patched = [...String(input.patchText ?? "").matchAll(PATCHED)].map((found) => found[1])
      const paths = EDITS.includes(tool) ? [...named, ...patched] : []
      const rejection = REJECTION.exec(error || "")
      if (tool === "question") tellQuestions(session, id, input, details)
      else if (rejection) tell("declined", session, { id, tool, command, path: paths[0], answer: rejection[1] })
      else if (error) tell("error", session, { id, tool, command, path: paths[0], message: error })
      else if (tool === "todowrite") tell("plan", session, { steps: input.todos?.map((todo) => todo.content), tasks: input.todos })
      else if (command) tell("command", session, { id, tool, command, workdir: input.workdir, exit_code, output })
      else if (["task", "subagent"].includes(tool))
        tell("subagent", session, { id, tool, description: input.description, prompt: input.prompt, launched: details?.sessionID })
      else if (patch && paths.length) tell("edit", session, { id, tool, path: paths[0], patch })
      else if (patched.length) for (const path of paths) tell("edit", session, { id, tool, path })
      else if (paths.length) tell("edit", session, { id, tool, path: paths[0], ...editText(input, details ?? {}) })
    },
    say(session, text) {
      if (turns.get(session)?.reply !== text) tellRemark(session)
      if (turns.has(session)) turns.get(session).reply = text
    },
    usage(session, id, { input, output, reasoning = 0, cache = {} }, model, cost_usd) {
      const counts = { input, output: output + reasoning, cache_read: cache.read, cache_write: cache.write }
      tell("usage", session, { id, model, cost_usd, ...counts })
    },
    stop(session, error) {
      if (turns.has(session)) tell("stop", session, { reply: turns.get(session).reply, error })
    },
  }
}

const message = (error) => String(error?.data?.message ?? error?.message ?? error?.name ?? error ?? "failed")

function onEventV1(record, { type, properties: { sessionID, info, part, error } }) {
  if (type === "session.created" && info.parentID) record.parents.set(info.id, info.parentID)
  if (type === "message.updated" && info.finish) record.usage(info.sessionID, info.id, info.tokens, info.modelID, info.cost)
  if (type === "session.idle") record.stop(sessionID)
  if (type === "session.error") record.stop(sessionID, message(error))
  if (type !== "message.part.updated") return
  if (part.type === "text" && part.time?.end) record.say(part.sessionID, part.text)
  // A call that fails skips tool.execute.after.
  if (part.state?.status === "error")
    record.call(part.sessionID, part.callID, part.tool, part.state.input, { error: part.state.error })
}

function onEventV2(record, models, { type, data }) {
  if (type === "session.text.ended") record.say(data.sessionID, data.text)
  if (type === "session.step.started") models.set(data.assistantMessageID, data.model?.id)
  if (type === "session.step.ended") {
    record.usage(data.sessionID, data.assistantMessageID, data.tokens, models.get(data.assistantMessageID), data.cost)
    models.delete(data.assistantMessageID)
  }
  if (type === "session.execution.succeeded") record.stop(data.sessionID)
  if (type === "session.execution.failed") record.stop(data.sessionID, message(data.error))
}

// One export serves both lines of OpenCode: version 1 calls server(), and version 2 setup().
export default {
  id: "sessrec",
  async server(context) {
    const record = recorder(context?.directory, typedInV1)
    const briefings = new Map() // By session, so that the model's prompt stays the same in one.
    return {
      "experimental.chat.system.transform": quietly(({ sessionID }, output) => {
        if (!sessionID || record.parents.has(sessionID)) return
        if (!briefings.has(sessionID)) briefings.set(sessionID, remember("SessionStart", context.directory))
        if (briefings.get(sessionID)) output.system.push(briefings.get(sessionID))
      }),
      "command.execute.before": quietly((input) => record.command(input.sessionID, input.command, input.arguments)),
      "chat.message": quietly((input, output) => {
        const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic)
        record.prompt(input.sessionID, output.message.id, typed.map((part) => part.text).join("\n"))
      }),
      "tool.execute.after": quietly(({ sessionID, callID, tool, args }, { metadata, output } = {}) =>
        record.call(sessionID, callID, tool, args, { exit_code: metadata?.exit, output, details: metadata }),
      ),
      // Tells git's hooks whose commit it is.
      "shell.env": quietly(({ sessionID }, output) => {
        if (sessionID) output.env.OPENCODE_SESSION_ID = record.top(sessionID)
      }),
      event: quietly(({ event }) => onEventV1(record, event)),
    }
  },
  async setup(context) {
    try {
      if (!context.tool?.hook) return // Version 1 calls this too.
      const record = recorder(context.location.directory, unwrapped)
      const models = new Map() // By message. Only a step's start names its model.
      const onCall = ({ sessionID, id, tool, input, status, result, error }) =>
        record.call(sessionID, id, tool, input, {
          exit_code: result?.metadata?.exit,
          output: result?.output?.output,
          details: { existed: result?.output?.existed, files: result?.output?.files, ...result?.metadata },
          error: status === "error" && message(error),
        })
      // A subagent's prompt comes before the event that names its parent, so the client is asked.
      const onPrompt = async (event) => {
        try {
          const { parentID } = await context.session.get({ sessionID: event.sessionID })
          if (parentID) record.parents.set(event.sessionID, parentID)
        } catch {}
        await quietly(() => record.prompt(event.sessionID, event.messageID, event.prompt.text))()
      }
      await context.session.hook("prompt", onPrompt)
      await context.tool.hook("execute.after", quietly(onCall))
      const ending = new AbortController()
      const listen = async () => {
        for await (const event of context.event.subscribe({ signal: ending.signal }))
          await quietly(onEventV2)(record, models, event)
      }
      listen().catch(() => {})
      return () => ending.abort()
    } catch {}
  },
}
