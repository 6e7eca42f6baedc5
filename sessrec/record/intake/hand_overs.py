"""The line that opens the prompt of a hand-over, by which that prompt is known again.

The rest of the prompt quotes the record, so only the feature's name is stored.
"""

from sessrec.base.patterns import lazy_pattern

MARK = "[sessrec hand-over"
_OPENING = lazy_pattern(r"""[\s"']*\[sessrec hand-over of the feature (.+?)\]\s+Take over""")


def opening(feature: str) -> str:
    return f"{MARK} of the feature {feature}]\nTake over"


def feature_in(prompt: str) -> str | None:
    """Return the feature that the prompt hands over, or None for any other prompt."""
    found = _OPENING.match(prompt)
    return found[1] if found else None
