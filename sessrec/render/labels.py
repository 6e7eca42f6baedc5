"""Short phrases that the notes, the exports and the terminal all use."""

import re
from collections.abc import Callable, Collection

from sessrec.agents import TITLES
from sessrec.agents.facts import Tokens
from sessrec.base.text import counted
from sessrec.render import excerpts, prose
from sessrec.render.markdown import bullets, code
from sessrec.views.costs.names import split_tier
from sessrec.views.story.checks import Check, DeadEnd
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.steps import Step
from sessrec.views.story.story import Story, Totals
from sessrec.views.story.turns import Turn
from sessrec.views.story.wording import title_of_request

_LONGEST_PHRASE = 200
_LONGEST_ANSWER = 400
_MOST_CHECKS = 8
_IN_FULL = "{:,}".format
LIST_PRICES = "These are list prices, whatever your subscription costs."


def agent_title(agent: str) -> str:
    return TITLES.get(agent, agent)


def commit_kind(commit: RecordedCommit) -> str:
    if commit.inferred:
        return "Squash merge (inferred)"
    return "Merge" if commit.is_merge else "Commit"


def token_counts(tokens: Tokens, number: Callable[[int], str] = _IN_FULL) -> str:
    counts = f"{number(tokens.input + tokens.cache_write)} in, {number(tokens.output)} out"
    if tokens.cache_read:
        counts += f", {number(tokens.cache_read)} cached"
    return counts


def token_summary(turn: Turn, number: Callable[[int], str] = _IN_FULL) -> str:
    if turn.tokens is None:
        return ""
    return f"tokens: {token_counts(turn.tokens, number)}"


def money(usd: float | None, unpriced: Collection[str] = ()) -> str:
    """Format an amount. Empty if there is nothing to price, and never 0 for what has no price."""
    tiers = {split_tier(model)[1] for model in unpriced}
    named = ", ".join(sorted(tier for tier in tiers if tier))
    missing = "unpriced" if unpriced else ""
    if named:
        missing += f" (incl. {named} tier)" if None in tiers else f" ({named} tier)"
    if usd is None:
        return missing
    amount = "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"
    return f"{amount} + {missing}" if missing else amount


def turn_cost(turn: Turn) -> str:
    return money(turn.priced_usd, turn.unpriced)


def story_cost(story: Story) -> str:
    return money(story.cost_usd, story.unpriced)


def token_line(whole: Totals, number: Callable[[int], str] = _IN_FULL) -> str:
    if whole.tokens is None:
        return "not recorded"
    line = token_counts(whole.tokens, number)
    if whole.turns_with_tokens < whole.turns:
        line += f" (recorded for {whole.turns_with_tokens:,} of {whole.turns:,} turns)"
    return line


def result(step: Step) -> str:
    return f"failed, exit {step.exit_code}" if step.failed and step.exit_code else step.result


def edits_elsewhere(turn: Turn) -> str:
    if not turn.edits_elsewhere:
        return ""
    return f"{counted(turn.edits_elsewhere, 'edit')} in repos that sessrec doesn't record"


def decision_subject(step: Step, as_code: re.Pattern[str] = prose.NOTHING) -> str:
    """Say in a line of Markdown what a decision was about."""
    if step.kind == "question":
        return prose.line(excerpts.substance(step.text, _LONGEST_PHRASE), as_code)
    if step.kind != "plan":
        return f"Declined {code(excerpts.headline(step.call, 80))}"
    label = {"approved": "Plan approved", "declined": "Plan not approved"}.get(step.status, "Plan")
    if not step.text.strip():
        return label
    is_titled = step.text.lstrip().startswith("#")
    name = title_of_request(step.text.strip()) if is_titled else excerpts.substance(step.text, 120)
    return f"{label}: {prose.line(name, as_code)}"


def decision_line(step: Step, as_code: re.Pattern[str] = prose.NOTHING) -> str:
    subject = decision_subject(step, as_code)
    if step.detail:
        answer = excerpts.beginning(" ".join(step.detail.split()), _LONGEST_ANSWER)
        return f"{subject} \u2192 \u201c{prose.line(answer, as_code)}\u201d"
    if step.kind == "question":
        return f"{subject} \u2192 no answer"
    return subject


def how_it_ended(dead_end: DeadEnd, most_files: int) -> str:
    changed = excerpts.file_list(dead_end.changed, most_files)
    if dead_end.failed_after_changes and changed:
        return f"A run still failed after changes to {changed}. It passed later."
    if dead_end.passing and changed:
        return f"It passed after changes to {changed}."
    if dead_end.others_changed:
        return "It passed after changes in another session."
    if dead_end.passing and dead_end.passed_as != dead_end.subject.label:
        # With no change to a file, the other command may be all the difference.
        passed = code(excerpts.headline(dead_end.passed_as, 80))
        return f"Then {passed} passed with no recorded change."
    if dead_end.passing:
        return "It passed with no recorded change."
    ending = "No passing run is recorded."
    if dead_end.ran_again:
        ending = "Later runs don't show whether it passes."
    return f"Changed {changed}. {ending}" if changed else ending


def _check_line(check: Check) -> str:
    command = code(excerpts.headline(check.subject.label, _LONGEST_PHRASE))
    if check.outcome == "passed":
        return f"{command}: passed"
    cause = f", {code(excerpts.headline(check.run.cause))}" if check.run.cause else ""
    return f"{command}: **failed**{cause}"


def check_list(story: Story) -> str:
    """List the checks of the final code as Markdown. It may be cut, so failures come first."""
    checks = sorted(story.final_checks, key=lambda check: check.outcome == "passed")
    lines = dict.fromkeys(map(_check_line, checks))
    return bullets(list(lines), _MOST_CHECKS, "check")


def short_count(number: int) -> str:
    """Write a count as it is said: 950, 1.2K, 87M."""
    amount = float(number)
    unit = ""
    for larger in "KMBT":
        if round(amount) < 1000:
            break
        amount /= 1000
        unit = larger
    digits = 1 if amount < 10 else 0
    return f"{round(amount, digits):g}{unit}"
