"""Choosing the rules whose literal hints occur in a text, with few searches of it."""

from collections.abc import Callable, Iterable, Sequence

from sessrec.redaction.user_patterns import Span

Finder = Callable[[str], Iterable[Span]]
Rule = tuple[str, Finder]  # With its hint.
Groups = list[tuple[str, list[Rule]]]


def group_rules(rules: list[Rule], shared_parts: Sequence[str]) -> Groups:
    """Hints that share a part are ruled out together, by one search for that part."""
    groups: dict[str, list[Rule]] = {}
    for hint, finder in rules:
        parts = [part for part in shared_parts if part in hint]
        gate = parts[0] if parts else hint
        groups.setdefault(gate, []).append((hint, finder))
    return list(groups.items())


def finders_for(groups: Groups, text: str) -> set[Finder]:
    finders = set()
    for gate, rules in groups:
        if gate in text:
            finders.update([finder for hint, finder in rules if hint in text])
    return finders
