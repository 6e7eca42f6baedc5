"""The calls to models that a Claude Code transcript tells of.

A message is told of many times: by each of its blocks, by progress records and by a subagent's own
file. Every report of a call has the same key, so the journal keeps one.
"""

from sessrec.agents import builders
from sessrec.agents.claude.position import ClaudePosition
from sessrec.agents.claude.progress import time_of_repeated
from sessrec.agents.common import objects_in
from sessrec.agents.facts import Billing, Fact, Json, Kind, Tokens, count, string, table

_REPLY_STEPS = ("message", "fallback_message")


def _tokens(usage: Json) -> Tokens:
    return Tokens(
        count(usage, "input_tokens"),
        count(usage, "output_tokens"),
        count(usage, "cache_read_input_tokens"),
        count(usage, "cache_creation_input_tokens"),
    )


class UsageReader:
    def __init__(self, position: ClaudePosition, state: Json) -> None:
        self._position = position
        self._last_message: tuple[str, Json] | None = None
        # Of the subagents that progress records have told of, and that have not ended.
        self._models: Json = dict(table(state, "subagent_models"))

    def state(self) -> Json:
        return {"subagent_models": self._models}

    def of_message(self, record: Json) -> list[Fact]:
        """List the calls behind an assistant record: the reply's own, and any that it led to.

        The top-level counts leave out an advisor, a compaction and an attempt by another model.
        `iterations` has each of them, and the reply's own steps too.
        """
        message = table(record, "message")
        key = string(message, "id") or string(record, "uuid")
        usage = table(message, "usage")
        if not key or not usage or self._last_message == (key, usage):
            return []
        self._last_message = (key, usage)
        model = string(message, "model")
        reply = self._call(key, model, usage, is_itemised=False)
        others: list[Fact] = []
        iterations = objects_in(usage.get("iterations"))
        for number, iteration in enumerate(iterations):
            its_model = string(iteration, "model") or model
            inherited = {"service_tier": usage.get("service_tier")}
            if its_model == model:
                inherited["speed"] = usage.get("speed")
            call = self._call(f"{key}#{number}", its_model, inherited | iteration, is_itemised=True)
            is_own = its_model == model and iteration.get("type", "message") in _REPLY_STEPS
            is_first_own = is_own and len(others) == number
            if not is_first_own:
                others.append(call)
            elif len(iterations) > 1:
                call.key = key
                reply = call
        # A lone iteration may name the reply's model in another spelling.
        if len(iterations) == 1 and iterations[0].get("type") in _REPLY_STEPS:
            return [reply]
        return [reply, *others]

    def of_progress(self, record: Json) -> list[Fact]:
        """List the calls of a subagent, at any depth, that a progress record repeats."""
        data = table(record, "data")
        repeated = table(data, "message")
        if repeated.get("type") == "progress":
            return self.of_progress(repeated)
        model = string(table(repeated, "message"), "model")
        if model == "<synthetic>":
            return []
        subagent = string(data, "agentId") or "inline"
        calls = self.of_message(repeated)
        if calls:
            self._models[subagent] = model
        calls += self.of_result(repeated)
        for call in calls:
            call.subagent = subagent
            call.at = time_of_repeated(record) or call.at
        return calls

    def of_result(self, record: Json) -> list[Fact]:
        """Read a subagent's closing call from its result, since progress records leave it out."""
        result = table(record, "toolUseResult")
        subagent = string(result, "agentId")
        usage = table(result, "usage")
        if subagent is None or subagent not in self._models or not any(_tokens(usage)):
            return []
        key = _tokens(usage).stand_in_key
        call = self._call(key, self._models.pop(subagent), usage, is_itemised=False)
        call.subagent = subagent
        return [call]

    def _call(self, key: str, model: str | None, usage: Json, is_itemised: bool) -> Fact:
        fact = self._position.new_fact(Kind.USAGE, key=key)
        fact.model = model
        fact.tokens = _tokens(usage)
        fact.billing = Billing(
            hour_cache_write=count(table(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
            tier=builders.tier(string(usage, "speed"), string(usage, "service_tier")),
            itemised=is_itemised,
        )
        return fact
