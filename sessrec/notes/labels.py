"""Short phrases that the notes, the exports and the terminal all use."""

from sessrec.agents import AGENTS
from sessrec.agents.facts import Tokens
from sessrec.query.commits import RecordedCommit
from sessrec.query.turns import Turn


def agent_title(agent: str) -> str:
    return AGENTS[agent].title if agent in AGENTS else agent


def commit_kind(commit: RecordedCommit) -> str:
    if commit.inferred:
        return "Squash merge (inferred)"
    return "Merge" if commit.is_merge else "Commit"


def token_counts(tokens: Tokens) -> str:
    counts = f"{tokens.input + tokens.cache_write:,} in, {tokens.output:,} out"
    if tokens.cache_read:
        counts += f", {tokens.cache_read:,} cached"
    return counts


def token_summary(turn: Turn) -> str:
    if turn.tokens is None:
        return ""
    return f"tokens: {token_counts(turn.tokens)}"
