"""Turning an agent's facts into events: placed in a repo and a turn, redacted and cut to size."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

from sessrec.agents.facts import LABELS, NO_ID, Billing, Fact, Kind, Status
from sessrec.base.paths import real
from sessrec.base.text import one_line
from sessrec.git.checkouts import checkout_around
from sessrec.record import journal
from sessrec.record.intake import hand_overs, off_record, opencode_mending
from sessrec.record.intake.cleaning import Cleaner, shortened_command
from sessrec.record.intake.event_writer import EventWriter
from sessrec.record.intake.masks import Masks, is_masked_form
from sessrec.record.intake.merging import CALLS
from sessrec.record.intake.places import Locator, Place, with_branch
from sessrec.record.intake.turn_finder import TurnFinder
from sessrec.record.journal import Journal, labels
from sessrec.record.journal.erasure import Selection
from sessrec.record.journal.events import HOOK, Event
from sessrec.record.journal.turns import TurnRef
from sessrec.record.journal.usage import ModelCall
from sessrec.shell import effects

_CALLS_AND_RESULTS = CALLS | {Kind.RESULT}
_ONLY_LINKS = frozenset({Kind.RESUME, Kind.LAUNCH})  # They tie things to a turn, and aren't kept.
_KEYED_BY_TEXT = frozenset({Kind.PROMPT, Kind.REPLY, Kind.REMARK, Kind.REPORT, Kind.PLAN, Kind.END})
_LONGEST_MODEL = 100
_PLAIN = Billing()
# In a turn or a session.
_NEVER_FIRST = frozenset({Kind.REPORT, Kind.RESULT, Kind.ELSEWHERE, *LABELS})


def _fingerprint(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:16]


def _key(fact: Fact, turn: TurnRef, text: str, origin: str) -> str:
    """Make a key that is the same for every report of one event, other than a prompt."""
    if fact.kind in _CALLS_AND_RESULTS:
        return fact.key or f"{NO_ID}{origin}"
    if fact.kind is Kind.QUESTION or (fact.kind is Kind.PLAN and fact.status is not Status.OK):
        return fact.key or f"{NO_ID}{origin}"
    if fact.kind in (Kind.NAME, Kind.TITLE):  # A session can get an earlier name back.
        return f"{fact.kind}:{turn.id}:{fact.at}"
    if fact.status is Status.PENDING:
        return f"{fact.kind}:{turn.id}:latest"
    return f"{fact.kind}:{turn.id}:{_fingerprint(text or fact.turn or origin)}"


def _full_path(edit: Fact, here: Place | None) -> str | None:
    start = edit.cwd or (here.top if here else "")
    if not edit.text or "\0" in edit.text or "\0" in start:
        return None
    return os.path.normpath(os.path.join(start, edit.text))


def _as_a_count(edit: Fact) -> Fact:
    """Reduce an edit in a repo that isn't listed to the fact that there was one."""
    return Fact(
        Kind.ELSEWHERE,
        edit.session,
        turn=edit.turn,
        key=edit.key,
        branch=edit.branch,
        subagent=edit.subagent,
        hook_turn=edit.hook_turn,
    )


class Recorder:
    """Records facts. Use inside a transaction, and call `finish` before it commits."""

    def __init__(self, db: Journal, locator: Locator, redact: Masks, source: int) -> None:
        self._db = db
        self._locator = locator
        self._redact = redact
        self._source = source
        self._finders: dict[tuple[str, str], TurnFinder] = {}
        self._writer = EventWriter(db)
        self._cutoffs = journal.cutoffs.in_force(db)
        self._real_folder = lru_cache(maxsize=4096)(real)
        self.cleaner = Cleaner(redact)
        self.unmanaged = 0  # Facts left out because they belong to no managed repo.
        self.orphaned = 0  # Or because no turn of theirs is on record.

    def add(self, agent: str, fact: Fact, place: Place | None, at: int, origin: str = "") -> None:
        """Record one fact. `origin` names the spool file, for a call that has no id of its own."""
        text = fact.text
        if fact.kind is Kind.EDIT and self._is_in_an_unlisted_repo(fact, place):
            self._withdraw(agent, fact)
            if fact.status is not Status.OK:
                return
            fact, text = _as_a_count(fact), ""
        elif fact.kind is Kind.EDIT:
            place, text = self._locate_edit(fact, place, at)
        if place:
            self._redact.include_env_files(place.top)
            self._redact.include_env_files(place.repo.root)
        if not self._is_before_a_cutoff(place, at):
            self._add_to_its_turn(agent, fact, self._redact(text), place, at, origin)

    @property
    def erased(self) -> set[str]:
        return self._writer.erased

    def begin_transcript(self, agent: str, first: Fact) -> None:
        session = journal.sessions.find(self._db, agent, first.session)
        if session and first.opens_turn and first.turn:
            self._writer.drop_misread(session, first.turn)

    def is_hooked(self, agent: str, fact: Fact) -> bool:
        found = journal.sessions.find(self._db, agent, fact.session)
        return found is not None and journal.sessions.is_hooked(self._db, found)

    def finish(self) -> None:
        self._writer.finish()

    def _add_to_its_turn(
        self, agent: str, fact: Fact, text: str, place: Place | None, at: int, origin: str
    ) -> None:
        finder = self._finder_for(agent, fact, place)
        if finder is None:
            self._count_as_left_out(place)
            return
        fact.calls = fact.calls and tuple(map(self._redact, fact.calls))
        prompt_key = self._prompt_key(fact, text)
        if prompt_key and self._source == HOOK and finder.was_machine_text(prompt_key, at):
            return
        is_private = off_record.is_private(fact)
        turn = finder.find(fact, prompt_key, at, is_private or self._may_begin_turn(fact, place))
        if turn is None:
            self._count_as_left_out(place)
            return
        if is_private:
            self._keep_off_record(fact, finder, turn, place, at)
        elif not finder.is_off_record(turn, at) and not self._is_unwanted(fact, turn, text, at):
            if agent == opencode_mending.AGENT and self._source != HOOK and finder.hooked:
                if opencode_mending.was_forgotten_as_a_session(self._db, fact):
                    return
                if fact.kind is Kind.PROMPT:
                    opencode_mending.unquote_prompt(self._db, turn, f"{prompt_key}{turn.id}", text)
                if fact.subagent:
                    opencode_mending.drop_stray_session(self._db, self._writer, fact.subagent, turn)
            self._store(agent, fact, finder, turn, text, place, at, origin)

    def _store(
        self,
        agent: str,
        fact: Fact,
        finder: TurnFinder,
        turn: TurnRef,
        text: str,
        place: Place | None,
        at: int,
        origin: str,
    ) -> None:
        prompt_key = self._prompt_key(fact, text)
        if fact.at is None and self._source != HOOK:
            # `at` is only when its file last changed. Hooks may have timed the turn.
            known = journal.turns.get(self._db, turn.id)
            at = known.started if fact.kind is Kind.PROMPT else known.ended
        self._link(agent, fact, finder, turn, prompt_key, at)
        model = fact.model and self._redact(fact.model)[:_LONGEST_MODEL]
        if model and not fact.subagent:
            self._writer.note_model(turn, model)
        if fact.tokens:
            billing = (fact.billing or _PLAIN)._asdict()
            if billing["tier"]:
                billing["tier"] = self._redact(billing["tier"])[:_LONGEST_MODEL]
            call = ModelCall(fact.key, *fact.tokens, model, **billing)
            self._writer.count_tokens(turn, call)
        elif fact.kind not in _ONLY_LINKS:
            key = f"{prompt_key}{turn.id}" if prompt_key else _key(fact, turn, text, origin)
            earlier = None if finder.has_begun(turn) else self._masked_otherwise(fact, turn, key)
            if earlier:
                key, text = earlier.key, self._redact(earlier.text)
            event = self._event(fact, turn, key, text, place, at)
            stored = self._writer.store(fact, event, finder.hooked)
            command = journal.events.get(self._db, stored) if stored and fact.written else None
            if command and place:
                self._store_written(fact, command, place)
        if fact.pull_request:
            link = self._redact(fact.pull_request)
            title = effects.pull_request_title(text) or ""
            opened = Fact(Kind.PULL_REQUEST, fact.session, detail=title, branch=fact.branch, at=at)
            self._store(agent, opened, finder, turn, link, place, at, origin)

    def _repeats_the_first_prompt(self, fact: Fact, turn: TurnRef, text: str) -> bool:
        """Tell whether a name that may be the client's own is just how the session began."""
        if not fact.may_be_automatic:
            return False
        first = min(journal.turns.of_session(self._db, turn.session), default=turn.id)
        prompts = journal.events.of_kind(self._db, first, Kind.PROMPT)
        return not prompts or one_line(prompts[0].text).startswith(one_line(text).rstrip(".\u2026"))

    def _is_unwanted(self, fact: Fact, turn: TurnRef, text: str, at: int) -> bool:
        """Tell whether this is a label that repeats the last, or may tell of a forgotten turn."""
        if fact.kind not in LABELS:
            return False
        if text.startswith(hand_overs.MARK) or self._repeats_the_first_prompt(fact, turn, text):
            return True  # The client named the session, and not the user.
        if fact.kind is Kind.TITLE and journal.turns.any_forgotten(self._db, turn.session):
            return True
        return labels.latest(self._db, turn.session, fact.kind, until=at) == text

    def _store_written(self, fact: Fact, command: Event, here: Place) -> None:
        """Store a change for each file of this repo that the command's line says it wrote."""
        # A hook stamps the HEAD that the command left, which may hold the change already.
        head = None if effects.may_commit(command.text) else command.head
        for file in fact.written:
            if self._source == HOOK and not os.path.lexists(file.path):
                continue  # Not every hook says where its command ran. The transcript does.
            edit = Fact(Kind.EDIT, fact.session, text=file.path, branch=command.branch)
            place, path = self._locate_edit(edit, here, command.at)
            if place is None or place.repo.id != here.repo.id:
                continue
            change = journal.events.change_by(command, self._redact(path), is_named=True)
            if place.worktree != command.worktree:
                branch = place.branch or edit.branch
                change = change._replace(worktree=place.worktree, branch=branch)
            else:
                change = change._replace(head=head)
            self._writer.store_copy(change, file.lines)

    def _keep_off_record(
        self, prompt: Fact, finder: TurnFinder, turn: TurnRef, place: Place | None, at: int
    ) -> None:
        """Leave out the turn that a private prompt opens, or the rest of one that it joins."""
        if finder.is_off_record(turn, at):
            return
        if not journal.events.of_turn(self._db, turn.id):
            journal.turns.mark_forgotten(self._db, [turn.id])
        elif prompt.opens_turn:  # Hooks reported its calls before the transcript gave its prompt.
            journal.erasure.erase(self._db, Selection([turn.id], []))
        else:
            end = Fact(
                Kind.END, prompt.session, text=off_record.REST_LEFT_OUT, branch=prompt.branch
            )
            event = self._event(end, turn, off_record.end_key(turn.id), end.text, place, at)
            self._writer.store(end, event, session_is_hooked=False)
        finder.look_again_at(turn)

    def _masked_otherwise(self, fact: Fact, turn: TurnRef, key: str) -> Event | None:
        """Find this very text as it was stored under other masks.

        Its key is made from the masked text, which changes with a new pattern or a `forget`.
        """
        if self._source == HOOK or fact.kind not in _KEYED_BY_TEXT or fact.status is not Status.OK:
            return None
        if journal.events.with_key(self._db, turn.session, key):
            return None
        for event in journal.events.of_kind(self._db, turn.id, fact.kind):
            may_be_it = event.status == Status.OK and (event.hooked or fact.at in (None, event.at))
            if may_be_it and is_masked_form(event.text, fact.text):
                return event
        return None

    def _count_as_left_out(self, place: Place | None) -> None:
        if place is None:
            self.unmanaged += 1
        else:
            self.orphaned += 1

    def _is_in_an_unlisted_repo(self, fact: Fact, here: Place | None) -> bool:
        path = _full_path(fact, here)
        return path is not None and self._locator.is_in_an_unlisted_repo(os.path.dirname(path))

    def _locate_edit(self, fact: Fact, here: Place | None, at: int) -> tuple[Place | None, str]:
        """Find an edit's place and its path there. It belongs to the repo that holds the file."""
        # A failure or a refusal is worth keeping even if its path leads nowhere.
        fallback = here if fact.status in (Status.FAILED, Status.DECLINED) else None
        full_path = _full_path(fact, here)
        if full_path is None:
            return fallback, fact.text
        folder, name = os.path.split(full_path)
        place = self._locator.of_folder(folder)
        if place is None:
            if fallback and checkout_around(Path(folder)):
                return None, fact.text  # It is in a repo that this import leaves out.
            return fallback, fact.text
        path = os.path.join(self._real_folder(folder), name).removeprefix(place.top + "/")
        is_here = here is not None and here.top == place.top
        then = None if is_here else self._locator.branch_at(place, at)
        if self._source == HOOK:
            return place._replace(branch=then) if then else with_branch(place, here), path
        if then or (here and here.repo.id != place.repo.id):
            fact.branch = then  # What the transcript names is the branch of the session's folder.
        return place, path

    def _is_before_a_cutoff(self, place: Place | None, at: int) -> bool:
        repo = place.repo.id if place else None
        return any(cutoff.covers(repo, at) for cutoff in self._cutoffs)

    def _finder_for(self, agent: str, fact: Fact, place: Place | None) -> TurnFinder | None:
        """Return the finder of the session's turns, or None if the fact is not to be kept."""
        # What is said in a managed turn is kept whole. What is done elsewhere is not kept at all.
        if place is None and (fact.kind in _CALLS_AND_RESULTS or not fact.turn):
            self._withdraw(agent, fact)
            return None
        if (agent, fact.session) not in self._finders:
            if place and fact.kind not in _NEVER_FIRST:
                journal.sessions.find_or_add(self._db, agent, fact.session)
            session = journal.sessions.find(self._db, agent, fact.session)
            if session is None:
                return None
            if fact.cwd and not fact.subagent:
                journal.sessions.note_folder(self._db, session, self._redact(fact.cwd))
            self._finders[agent, fact.session] = TurnFinder(self._db, session, self._source)
        return self._finders[agent, fact.session]

    def _withdraw(self, agent: str, fact: Fact) -> None:
        if not fact.key or fact.status is Status.PENDING:
            return
        session = journal.sessions.find(self._db, agent, fact.session)
        if session:
            self._writer.withdraw(session, fact.key)

    def _may_begin_turn(self, fact: Fact, place: Place | None) -> bool:
        if place is None or fact.kind in _NEVER_FIRST:
            return False
        return self._source == HOOK or not fact.subagent

    def _prompt_key(self, fact: Fact, text: str) -> str:
        """Make the start of a prompt's key, from its text as a hook gives it.

        It is empty for what no hook takes for a prompt.
        """
        if fact.kind is Kind.PROMPT and (feature := hand_overs.feature_in(text)):
            return f"prompt:{_fingerprint(hand_overs.opening(feature))}:"  # Whatever is masked.
        if fact.hook_text:
            return f"prompt:{_fingerprint(self._redact(fact.hook_text))}:"
        if fact.kind is Kind.PROMPT:
            return f"prompt:{_fingerprint(text)}:"
        return ""

    def _link(
        self, agent: str, fact: Fact, finder: TurnFinder, turn: TurnRef, prompt_key: str, at: int
    ) -> None:
        """Tie to the turn what would otherwise pass for a session or a turn of its own."""
        if fact.launched:
            finder.note_subagent(fact.launched, turn)
            self._adopt_commits(agent, fact.launched, turn.session)
        if prompt_key and fact.kind in _ONLY_LINKS and finder.hooked:
            mistaken = finder.note_machine_text(prompt_key, turn, at)
            if mistaken:
                self._writer.merge_turns(mistaken, turn)

    def _adopt_commits(self, agent: str, subagent: str, parent: int) -> None:
        """Give a subagent's commits to its session.

        Git's hook may have named it as a session of its own.
        """
        session = journal.sessions.find(self._db, agent, subagent)
        if session and session != parent:
            journal.commits.move_to_session(self._db, session, parent)

    def _event(
        self, fact: Fact, turn: TurnRef, key: str, text: str, place: Place | None, at: int
    ) -> Event:
        if fact.kind is Kind.RESULT:
            call = journal.events.with_key(self._db, turn.session, key)
            if call and call.kind == Kind.COMMAND:
                self.cleaner.judge(fact, call.text)
        self.cleaner.clean(fact)
        if fact.kind is Kind.COMMAND:
            text = shortened_command(text)
        kind = fact.kind
        if kind is Kind.PROMPT and (feature := hand_overs.feature_in(text)):
            kind, text = Kind.HAND_OVER, feature
        repo = worktree = branch = head = None
        if place:
            repo, worktree, head = place.repo.id, place.worktree, place.head
            branch = place.branch if self._source == HOOK else fact.branch
        return Event(
            id=0,
            session=turn.session,
            key=key,
            turn=turn.id,
            kind=kind.value,
            status=fact.status.value,
            seen=self._source,
            at=at,
            duration=fact.duration,
            repo=repo,
            worktree=worktree,
            branch=branch or None,
            head=head,
            tool=fact.tool,
            text=text,
            detail=fact.detail,
            exit_code=fact.exit_code,
            subagent=fact.subagent,
            commits=" ".join(fact.commits) or None,
            outcome=fact.outcome,
            verdicts=fact.verdicts,
            launched=fact.launched,
        )
