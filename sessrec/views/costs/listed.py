"""Looking a model up in genai-prices, which is slow to load."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import product
from typing import Any

from genai_prices import Usage, calc_price
from genai_prices.data import providers
from genai_prices.types import ModelInfo, ModelPrice

from sessrec.views.costs.names import plain

_PROVIDERS = (None, "aws")  # Bedrock's ids are known only under its name.
_TIER_FIELDS = ("speed", "service_tier", "processing")
_RELEASE = re.compile(r"-(?:preview|exp)(?:-[\d-]+|-customtools)?$|-\d{3,4}$")


def _spellings(clause: Any) -> Iterator[str]:
    """List the names in one of the list's rules for matching a model."""
    for field, value in vars(clause).items():
        if isinstance(value, list):
            for inner in value:
                yield from _spellings(inner)
        elif field in ("equals", "starts_with", "contains"):
            yield value


def _is_called(model: ModelInfo, name: str) -> bool:
    """Tell whether an entry is for that model. The list also takes names that only start alike."""
    own = {_RELEASE.sub("", plain(each)) for each in (model.id, *_spellings(model.match))}
    return _RELEASE.sub("", plain(name)) in own


@cache
def makers_models() -> dict[str, ModelInfo]:
    """Map each name under which a maker lists a model of its own to that entry."""
    found: dict[str, ModelInfo] = {}
    for provider in providers:
        for model in provider.models:
            for name in (model.id, *_spellings(model.match)):
                if provider.model_match and provider.model_match.is_match(name):
                    found.setdefault(name, model)
    return found


def find(name: str) -> ModelInfo | None:
    """Find a model's entry. The name as written comes first: a region or a date can cost more."""
    whole = name.partition("[")[0]
    for written, provider in product((whole, whole.rpartition("/")[2]), _PROVIDERS):
        with suppress(LookupError):
            model = calc_price(Usage(), written, provider_id=provider).model
            if _is_called(model, written):
                return model
    wanted = plain(name)
    models = makers_models()
    spellings = [each for each in models if plain(each) == wanted]
    return models[min(spellings, key=len)] if spellings else None


def prices(name: str, tier: str | None, day: datetime) -> ModelPrice | None:
    """Return a model's prices in a tier on a day, if the list has them."""
    model = find(name)
    if model is None:
        return None
    standard = model.get_prices(day)
    if tier is None:
        return standard
    # The list answers with the standard prices for a tier that it doesn't have.
    in_tier = model.get_prices(day, dict.fromkeys(_TIER_FIELDS, tier))
    return in_tier if vars(in_tier) != vars(standard) else None
