"""Finding the keys in `[prices]` that price nothing."""

from collections.abc import Iterable

from sessrec.base.errors import suggest
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.views.costs import names

_TIERS = (None, "fast", "ultrafast", "priority", "flex", "batch")


def warnings(db: Journal, keys: Iterable[str]) -> list[str]:
    """Describe each key that names no recorded or known model, with the nearest that does."""
    keys = list(keys)
    used = journal.usage.models_and_tiers(db) if keys else []
    recorded = [names.with_tier(model, tier) for model, tier in used]
    found = []
    for key in keys:
        if names.best_key(key, recorded):
            continue
        from sessrec.views.costs import listed

        model, tier = names.split_tier(key)
        is_a_model = names.best_key(model, [each for each, _ in used]) or listed.find(model)
        if is_a_model and tier in _TIERS:
            continue
        if is_a_model:
            choices = [names.with_tier(model, each) for each in _TIERS]
        else:
            choices = [names.with_tier(each, tier) for each in listed.makers_models()]
        nearest = suggest(key, [*recorded, *choices])
        found.append(f'[prices."{key}"] matches no model that is recorded or known. {nearest}')
    return found
