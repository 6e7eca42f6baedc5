"""Pricing sessions: by the agent's own figures where it gives them, and else by list prices."""

from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.turns import WholeTurn
from sessrec.record.journal.usage import ModelCall
from sessrec.views.costs import cost_table, names
from sessrec.views.costs.cost_table import TurnCost
from sessrec.views.costs.rates import PriceList, usd_of

_UNKNOWN_MODEL = "unknown"


def _of_turn(turn: WholeTurn, calls: list[ModelCall], prices: PriceList) -> list[TurnCost]:
    by_model: dict[str, list[ModelCall]] = {}
    for call in calls:
        if any(call.tokens):
            model = names.with_tier(call.model or turn.model or _UNKNOWN_MODEL, call.tier)
            by_model.setdefault(model, []).append(call)
    costs = []
    for model, its_calls in by_model.items():
        unstated = [call for call in its_calls if call.usd is None]
        rates = prices.rates(model, turn.started) if unstated and model != _UNKNOWN_MODEL else {}
        usd = None
        if rates or not unstated:
            usd = sum(call.usd or usd_of(call, rates) for call in its_calls)
        tokens = map(sum, zip(*(call.tokens for call in its_calls), strict=True))
        costs.append(TurnCost._make((turn.id, model, *tokens, usd)))
    return costs


def _rough_weight(cost: TurnCost) -> float:
    """Weigh a turn's tokens in the proportions that most models' prices have."""
    return cost.input + 5 * cost.output + 0.1 * cost.cache_read + 1.25 * cost.cache_write


def _shared_out(usd: float, costs: list[TurnCost]) -> list[TurnCost]:
    has_prices = all(cost.usd for cost in costs)
    weights = [(cost.usd or 0) if has_prices else _rough_weight(cost) for cost in costs]
    whole = sum(weights)
    return [
        cost._replace(usd=usd * part / whole) for cost, part in zip(costs, weights, strict=True)
    ]


def _total_in(calls: list[ModelCall]) -> tuple[str, float] | None:
    """Find the session's own running total, with the name of the run that has been adding it up."""
    totals = [(call.usd_so_far, call.message or "") for call in calls if call.usd_so_far]
    if not totals:
        return None
    usd, message = max(totals)
    return message.partition(" ")[0], usd


def _price_session(db: Journal, session: int, prices: PriceList) -> None:
    # A fork's total includes the turns that it began with, which count in their own session.
    inherited = cost_table.of_turns(db, journal.turns.inherited_by(db, session))
    counted = sum(cost.usd or 0 for cost in inherited)
    # Whether all that the next total covers is known.
    is_whole = all(cost.usd is not None for cost in inherited)
    last_run = None
    settled: list[TurnCost] = []
    since_a_total: list[TurnCost] = []
    turns = journal.turns.all_of(db, session)
    for turn in turns:
        calls = journal.usage.calls_of(db, turn.id)
        since_a_total += _of_turn(turn, calls, prices)
        # The client's total leaves out compactions, and takes a priority call for a standard one.
        is_plain = not any(call.tier or call.itemised for call in calls)
        is_whole = is_whole and is_plain and not turn.forgotten
        total = _total_in(calls)
        if total is None:
            continue
        run, usd = total
        if usd < counted or last_run not in (None, run):
            counted = 0
        settled += _shared_out(usd - counted, since_a_total) if is_whole else since_a_total
        since_a_total = []
        last_run, counted, is_whole = run, usd, True
    cost_table.replace(db, [turn.id for turn in turns], settled + since_a_total)


def bring_up_to_date(db: Journal, prices: PriceList) -> None:
    """Price the sessions that have changed. Call with the drain lock held."""
    with journal.transaction(db):
        if not cost_table.has_basis(db, prices.basis):
            cost_table.start_over(db, prices.basis)
        for session in cost_table.take_changed_sessions(db):
            _price_session(db, session, prices)
