"""Having the user's model write up chosen work, for `export --write`."""

from sessrec.agents.table import MEMORY_HOST
from sessrec.base.errors import SessrecError
from sessrec.base.text import clipped, first_few
from sessrec.memory import backends, runs
from sessrec.memory.write_up import citations, layout, prompt
from sessrec.render.export import home
from sessrec.service.record import Record
from sessrec.service.selecting import WorkFilter, select

_WITHOUT = "or export without --write."


class WriteUp:
    """The prompt for some work. No model is called until `write`."""

    def __init__(self, record: Record, wanted: WorkFilter, format: str) -> None:
        if record.registry.memory.backend == "digest":
            fix = f'Set [memory] backend to "claude" or "command", {_WITHOUT}'
            raise SessrecError("--write needs a model, and the digest backend has none", fix)
        self._record = record
        self._format = format
        self._last_erasure = runs.last_erasure(record.data)
        self.story = home.abbreviated(select(record, wanted))
        self.prompt = prompt.build(self.story, format, record.redact)
        if not any(self.prompt.sent):
            fix = "Export without --write, which lists its commits."
            raise SessrecError("this work has no recorded turn for a model to write from", fix)

    def _ask(self) -> str:
        record = self._record
        repos = record.registry.repos.values()
        top = next((repo.top for repo in repos if repo.name == self.story.repo), record.here)
        reply = backends.ask_for_text(
            record.registry.memory, self.prompt.text, record.data.root, top
        )
        if reply.logged_out:
            fix = f"Run {MEMORY_HOST.agent.programs[0]} to log in, {_WITHOUT}"
            raise SessrecError("the client is not logged in", fix)
        if reply.error:
            reason = clipped(record.redact(reply.error), 300)
            fix = f"Check the backend and timeout_seconds under [memory], {_WITHOUT}"
            raise SessrecError(f"the model gave no answer: {reason}", fix)
        return record.redact(reply.text)

    def write(self) -> str:
        """Ask the model, check its text, and return the whole document."""
        text = self._ask()
        if runs.last_erasure(self._record.data) != self._last_erasure:
            fix = "Run the command again."
            raise SessrecError("something was forgotten while the model wrote", fix)
        problems = citations.problems(text, self.prompt.sent)
        if problems:
            fix = f"Try again, perhaps with a larger [memory] model, {_WITHOUT}"
            raise SessrecError(f"the model's text was refused: {first_few(problems, 3)}", fix)
        return layout.render(self.story, self._format, text)
