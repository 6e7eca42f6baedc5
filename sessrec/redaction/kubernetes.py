"""The values of a Kubernetes Secret, whatever their names, in block YAML or between braces.

A parser would refuse what a session holds: half a manifest, a diff, a file with line numbers.
"""

from collections.abc import Iterator

from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, regex

_KIND = r"""kind\\*+["']?: *+\\*+["']?(\w++)|patch (secret)"""
_NEXT_OBJECT = r"(?:\n|\\n)(?:---|- (?! )|apiVersion:)|\}, ?\{"
_DATA = r"""\b(?:data|stringData)\\*+["']?:[ ]*+(?:(\{[^{}]*+)|(?=\r?\n|\\n))"""
_PAIR = r"""[\w.-]\\*+["']?: *+\\*+["']?([^\s"'\\,{}][^\n"'\\,}]*+)"""
# A line's margin may hold a file name, a line number and a diff's or a quotation's mark.
_MARGIN = r"(?:[\w./-]{1,80}?[:-](?=\d))?(?:[ ]*+\d++[ ]?[\u2192\t:|-]|[ \t>|+-])*+"
_LINE = rf"(?:\r?\n|\\n)({_MARGIN})((?:[^\r\n\\]|\\[^n])*+)"
_VALUE = r"""(?:[\w.-]++:(?:[ ]++|$))?+(?:[|>][+-]?$|\\?["']?(.+?)(?:\\?["'])?(?:[ ][#|].*)?$)"""


def _indented_values(text: str, data_start: int, position: int, end: int) -> Iterator[Span]:
    """Yield the value of each line that is indented further than the `data` above it."""
    line_so_far = regex(r"\n|\\n").split(text[max(data_start - 200, 0) : data_start])[-1]
    while line := regex(_LINE).match(text, position, end):
        position = line.end()
        if line[2] and len(line[1]) <= len(line_so_far):
            return
        value = regex(_VALUE).match(text, *line.span(2))
        if value and value[1]:
            yield value.span(1)


def _values_between(text: str, position: int, end: int) -> Iterator[Span]:
    while data := regex(_DATA).search(text, position, end):
        if data[1]:
            spans = [pair.span(1) for pair in regex(_PAIR).finditer(text, *data.span(1))]
        else:
            spans = list(_indented_values(text, data.start(), data.end(), end))
        yield from spans
        position = spans[-1][1] if spans else data.end()


def find_kubernetes_values(text: str) -> Iterator[Span]:
    if "kind" not in text and "patch secret" not in text:
        return
    borders = [border.start() for border in regex(_NEXT_OBJECT).finditer(text)]
    for start, end in zip([0, *borders], [*borders, len(text)], strict=True):
        kind = regex(_KIND).search(text, start, end)
        if not kind or (kind[1] != "Secret" and not kind[2]):
            continue
        for span in _values_between(text, start, end):
            if not is_placeholder(text[slice(*span)]):
                yield span
