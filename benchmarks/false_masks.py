"""What redaction masks in real histories, for someone to label, and how long it takes.

python -m benchmarks.false_masks [--show] REPO...

Each REPO has its transcripts on the branch that `real_history.py` reads. Every distinct string in
them is redacted, which is more than sessrec stores. `--show` prints what was masked, unredacted.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.real_history import RealHistory
from sessrec.redaction.rules import find_secrets

_CONTEXT = 60
# The model's signed reasoning and pasted images are base64, and sessrec never reads them.
_BINARY_FIELDS = ("signature", "base64")


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings_in(item)
    elif isinstance(value, dict) and value.get("type") != "base64":
        for name, item in value.items():
            if name not in _BINARY_FIELDS:
                yield from _strings_in(item)


def distinct_strings(history: RealHistory) -> list[str]:
    strings: set[str] = set()
    for session in history.sessions.values():
        for line in session.transcript.splitlines():
            try:
                record = json.loads(line)
            except ValueError:
                continue
            strings.update(_strings_in(record))
    return sorted(strings)


def masked_values(texts: list[str]) -> dict[str, list[str]]:
    """Each value that is masked, with the text around it at each of its places."""
    places: dict[str, list[str]] = {}
    for text in texts:
        for start, end in set(find_secrets(text)):
            around = text[max(start - _CONTEXT, 0) : end + _CONTEXT]
            places.setdefault(text[start:end], []).append(around)
    return places


def report(texts: list[str], show: bool) -> None:
    start = time.process_time()
    places = masked_values(texts)
    seconds = time.process_time() - start
    size = sum(map(len, texts)) / 1e6
    masks = sum(map(len, places.values()))
    print(f"  {len(texts):,} distinct strings, {size:.1f} million characters, {seconds:.1f} s")
    print(f"  {len(places)} distinct values masked, in {masks} places")
    if show:
        for value, around in sorted(places.items()):
            print(f"    {len(around):4} {value[:_CONTEXT]!r} in {around[0][:200]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--show", action="store_true", help="print each masked value")
    options = parser.parse_args()
    for repo in options.repos:
        history = RealHistory(repo)
        print(f"{repo}: {len(history.sessions)} sessions")
        report(distinct_strings(history), options.show)


if __name__ == "__main__":
    main()
