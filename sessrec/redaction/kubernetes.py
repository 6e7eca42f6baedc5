"""The values of a Kubernetes Secret, whatever their names, in block YAML or between braces.

Both readers go through the text once. They keep the open mappings on a stack, and judge each as
it closes, since `kind` may come after `data`. A parser would refuse what a session holds: half a
manifest, a diff, a template, a file with line numbers.
"""

import re
from collections.abc import Iterator

from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, regex

_IS_SECRET = r"""kind\\*+["']?: *+\\*+["']?Secret(?![\w-])"""
_DATA_KEYS = ("data", "stringData")

_LINE = r"[^\r\n]++"
_ESCAPED_LINE = r"(?:\\n)?((?:[^\\\r\n]++|\\[^n])++)"
# A line number, with the file name that grep puts before it.
_NUMBER = r"(?:[\w./-]{1,200}?[:-](?=\d))?[ ]{0,8}+\d{1,7}+(?:\u2192|\t|[:-](?! \S)|[:-](?=  ))"
# Margins that YAML could begin with too, and so count only if the `kind` line has them.
_MARGINS = (r"[ ]{0,8}+\d{1,7}+: ", r"[ ]{0,8}+[\w.-]{1,60}+[ ]{0,20}+\| ?", r"> ?", r"# ?")
# A manifest may begin in the middle of a line, after a sentence or `echo '`.
_LEAD_IN = r"""[^\s#-].{0,200}?(?:: |["'`])(?=kind: Secret$)"""
_ENTRY = r"""(?x)
    (?P<indent> [ \t]*+ (?P<item>-[ ]++)? )
    (?: \\?["']? (?P<key>[\w./-]++) \\?["']? : (?:[ \t]++|$) )?
    (?P<value> .* )
"""
_SCALAR = r"""(?x)
    \\?" (?P<double>.*?) \\?" (?:\s|$)
  | ' (?P<single>[^']*+) '
  | (?P<before_quote>[\w+/=]++) ["'] (?:[ ][|>]|$)
  | (?P<bare>.*?) (?:[ \t]\#|$)
"""
_FLOW_VALUES = ("quoted", "bare")
_FLOW_TOKEN = r"""(?x)
    [{}]
  | (?<![\w./-]) (?P<key>[\w./-]++) \\*+["']? [ ]?: \s{0,40}+
    (?: (?P<quote>\\{0,7}+["']) (?P<quoted> (?:(?!(?P=quote))(?:[^\\\n]|\\.))*+ )
      | (?P<bare> [\w+/=.-]++ ) )?
"""


class _Mapping:
    def __init__(self, key: str, column: int = 0) -> None:
        self.key = key  # Its own, in the mapping around it.
        self.column = column
        self.keys: set[str] = set()
        self.last_key = ""
        self.is_secret = False
        self.values: list[Span] = []  # Those directly in it.
        self.data: list[Span] = []  # Those in its `data` and `stringData`.


def _close(stack: list[_Mapping]) -> list[Span]:
    mapping = stack.pop()
    if stack and mapping.key in _DATA_KEYS:
        stack[-1].data += mapping.values
    return mapping.data if mapping.is_secret else []


def _close_all(stack: list[_Mapping]) -> Iterator[Span]:
    while stack:
        yield from _close(stack)


def _flow_values(text: str, is_patch: bool = False) -> Iterator[Span]:
    """A patch names its kind in the command, outside the braces."""
    stack: list[_Mapping] = []
    key = ""
    position = 0
    while True:
        token = regex(_FLOW_TOKEN).search(text, position)
        if not token:
            break
        position = token.end()
        if token[0] == "{":
            stack.append(_Mapping(key))
            stack[-1].is_secret = is_patch
        elif token[0] == "}" and stack:
            yield from _close(stack)
        key = token["key"] or ""
        group = "quoted" if token["quote"] else "bare"
        if not token[group]:
            continue
        in_data = bool(stack) and stack[-1].key in _DATA_KEYS
        if in_data:
            stack[-1].values.append(token.span(group))
        elif token[group].startswith("{"):
            position = token.start(group)  # kubectl keeps a copy of the object in an annotation.
        elif stack and key == "kind":
            stack[-1].is_secret = token[group] == "Secret"
    yield from _close_all(stack)


def _lines(text: str) -> Iterator[Span]:
    for line in regex(_LINE).finditer(text):
        if "\\n" in line[0] and regex(r"\\nkind: |kind: Secret\\n").search(line[0]):
            for part in regex(_ESCAPED_LINE).finditer(text, *line.span()):
                yield part.span(1)
        else:
            yield line.span()


def _margin_of(text: str) -> str:
    for margin in _MARGINS:
        if regex(rf"(?m)^{margin}[ -]*+kind: Secret").search(text):
            return margin
    return _NUMBER


def _entries(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each line that holds something, with the column at which that starts."""
    is_diff = bool(regex(r"(?m)^(?:@@ |[+-](?:kind|apiVersion): )").search(text))
    margins = regex(_margin_of(text))
    for start, end in _lines(text):
        margin = margins.match(text, start, end) or regex(_LEAD_IN).match(text, start, end)
        if margin:
            start = margin.end()
        if is_diff and text.startswith(("+", "-", " "), start, end):
            start += 1
        entry = regex(_ENTRY).match(text, start, end)
        if entry and (entry["key"] or entry["value"][:1] not in ("", "#")):
            yield len(entry["indent"]), entry


def _scalar_spans(text: str, start: int, end: int) -> list[Span]:
    if regex(r"[|>][+\d-]{0,2}\s*+$").match(text, start, end):
        return []
    if text.startswith("{", start) and not text.startswith("{{", start):
        tokens = regex(_FLOW_TOKEN).finditer(text, start, end)
        return [token.span(token.lastgroup) for token in tokens if token.lastgroup in _FLOW_VALUES]
    scalar = regex(_SCALAR).match(text, start, end)
    if not scalar or not scalar.lastgroup:
        return []
    return [scalar.span(scalar.lastgroup)]


def _ends_mapping(mapping: _Mapping, column: int, entry: re.Match[str]) -> bool:
    if mapping.column != column:
        return mapping.column > column
    # Files that are printed one after the other have no `---` between them.
    starts_again = entry["key"] in ("apiVersion", "kind") and entry["key"] in mapping.keys
    is_marker = not entry["key"] and entry["value"].startswith(("--", "```", "EOF"))
    return bool(entry["item"]) or starts_again or is_marker


def _block_values(text: str) -> Iterator[Span]:
    stack: list[_Mapping] = []
    for column, entry in _entries(text):
        while stack and _ends_mapping(stack[-1], column, entry):
            yield from _close(stack)
        if stack and stack[-1].key in _DATA_KEYS and column > stack[-1].column:
            stack[-1].values.append((entry.end("indent"), entry.end()))  # A value's further lines.
            continue
        key = entry["key"]
        if not key:
            continue
        if not stack or stack[-1].column < column:
            stack.append(_Mapping(stack[-1].last_key if stack else "", column))
        mapping = stack[-1]
        mapping.keys.add(key)
        mapping.last_key = key
        if mapping.key in _DATA_KEYS:
            mapping.values += _scalar_spans(text, *entry.span("value"))
        elif key in _DATA_KEYS and entry["value"].startswith("{"):
            mapping.data += _scalar_spans(text, *entry.span("value"))
        elif key == "kind":
            mapping.is_secret = bool(regex(r"""\\?["']?Secret(?![\w-])""").match(entry["value"]))
    yield from _close_all(stack)


def _values(text: str) -> Iterator[Span]:
    for patch in regex(r"patch secrets?[ /][^\n]*+").finditer(text):
        for start, end in _flow_values(patch[0], is_patch=True):
            yield patch.start() + start, patch.start() + end
    if regex(_IS_SECRET).search(text):
        yield from _block_values(text)
        yield from _flow_values(text)


def find_kubernetes_values(text: str) -> Iterator[Span]:
    for start, end in _values(text):
        if not is_placeholder(text[start:end]):
            yield start, end
