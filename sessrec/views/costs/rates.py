"""A model's list prices: from the config, or else from genai-prices, which is slow to load."""

import importlib.util
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sessrec.base.clock import SECOND
from sessrec.base.files import read_text, signature
from sessrec.record.journal import Journal
from sessrec.record.journal.usage import ModelCall
from sessrec.views.costs import cost_table, names

# For each kind of token: dollars for a million, by the size of input above which they apply.
Rates = dict[str, list[tuple[int, float]]]

# Ours, genai-prices', and the kind whose price stands in if it has none.
_KINDS = (
    ("input", "input_mtok", None),
    ("output", "output_mtok", None),
    ("cache_read", "cache_read_mtok", "input"),
    ("cache_write", "cache_write_mtok", "input"),
    ("cache_write_1h", "cache_write_1h_mtok", "cache_write"),
)
_DAY_SECONDS = 86400


def _completed(given: Rates) -> Rates:
    rates: Rates = {}
    for kind, _, stand_in in _KINDS:
        rates[kind] = given.get(kind) or rates.get(stand_in or "", [])
    return rates if rates["input"] and rates["output"] else {}


def _by_size(price: Any) -> list[tuple[int, float]]:
    if price is None:
        return []
    higher = [(tier.start, float(tier.price)) for tier in getattr(price, "tiers", ())]
    return [(0, float(getattr(price, "base", price))), *higher]


def _listed(name: str, day: datetime) -> Rates:
    from sessrec.views.costs import listed

    prices = listed.prices(*names.split_tier(name), day)
    return _completed({ours: _by_size(getattr(prices, its, None)) for ours, its, _ in _KINDS})


def usd_of(call: ModelCall, rates: Rates) -> float:
    size = call.input + call.cache_read + call.cache_write
    for_an_hour = min(call.hour_cache_write, call.cache_write)
    counts = (call.input, call.output, call.cache_read, call.cache_write - for_an_hour, for_an_hour)
    total = 0.0
    for (kind, _, _), tokens in zip(_KINDS, counts, strict=True):
        price = [price for above, price in rates[kind] if size > above or not above][-1]
        total += tokens * price
    return total / 1_000_000


def in_config(config: Path | None) -> dict[str, Rates]:
    """Read the user's own rates. That is done at each use, so that a change needs no sync."""
    if config is None or "prices" not in (read_text(config) or ""):
        return {}
    from sessrec.config.load import load_settings

    overrides = {}
    for model, prices in load_settings(config).prices.items():
        given = prices.model_dump(exclude_none=True)
        overrides[model] = _completed({kind: [(0, price)] for kind, price in given.items()})
    return overrides


class PriceList:
    def __init__(self, db: Journal, config: Path | None) -> None:
        self._db = db
        self._overrides = in_config(config)
        self._known: dict[tuple[str, int], Rates] = {}
        package = importlib.util.find_spec("genai_prices")
        self.basis = json.dumps(
            [signature(package.origin or "") if package else "", self._overrides]
        )

    def rates(self, model: str, at: int) -> Rates:
        """Return the prices at that time of a model, named with its tier, or else nothing."""
        key = names.best_key(model, self._overrides)
        if key:
            return self._overrides[key]
        days = at // SECOND // _DAY_SECONDS
        if (model, days) not in self._known:
            noon = datetime.fromtimestamp((days + 0.5) * _DAY_SECONDS, UTC)
            day = noon.date().isoformat()
            stored = cost_table.rates(self._db, model, day)
            if stored is None:
                stored = json.dumps(_listed(model, noon))
                cost_table.keep_rates(self._db, model, day, stored)
            self._known[model, days] = json.loads(stored)
        return self._known[model, days]
