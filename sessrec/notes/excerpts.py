"""Shortening recorded text for a summary, with a sign of what was left out."""

from sessrec.base.text import first_few
from sessrec.notes.markdown import code

_MOST_FILES = 12


def beginning(text: str, most: int) -> str:
    text = text.strip()
    if len(text) <= most:
        return text
    return f"{text[:most].rstrip()} …"


def headline(text: str, most: int = 120) -> str:
    first, _, rest = text.strip().partition("\n")
    if rest and len(first) <= most:
        return f"{first} …"
    return beginning(first, most)


def opening(text: str, lines: int = 6, most: int = 480) -> str:
    """The first lines that aren't blank."""
    telling = [line for line in text.strip().split("\n") if line.strip()]
    kept = beginning("\n".join(telling[:lines]), most)
    if len(telling) > lines and not kept.endswith("…"):
        return f"{kept} …"
    return kept


def ending(text: str, lines: int = 12, most: int = 1200) -> str:
    """Test runners and compilers put their verdict last."""
    text = text.strip("\n")
    kept = "\n".join(text.split("\n")[-lines:])[-most:]
    if kept == text:
        return text
    return f"…\n{kept}"


def file_list(names: list[str], most: int = _MOST_FILES) -> str:
    return first_few(list(map(code, names)), most)
