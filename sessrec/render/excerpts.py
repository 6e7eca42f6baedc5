"""Shortening recorded text for a summary, with a sign of what was left out."""

import re
from collections import Counter
from collections.abc import Collection

from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import first_few
from sessrec.render.markdown import code

_MOST_FILES = 12
_MOST_FOLDERS = 5
_FENCED = lazy_pattern(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)")
_LINE_MARKUP = lazy_pattern(r"^(?:[>\s]*(?:[-*+]|\d+[.)]) +(?:\[.\] )?|[>\s]+)|\*\*")
# A heading, a rule, a table's row, or the frame of a box.
_NO_SENTENCE = lazy_pattern(r"#+ |\||[\W_]*$|`?\u2605")
_PLEASANTRY = lazy_pattern(
    r"(?i)(?:(?:all )?(?:done|set|good|green|clean)|perfect|great|excellent|ok(?:ay)?|sure|got it"
    r"|(?:you're|you are) (?:absolutely )?right|good (?:catch|question|point))"
    r"(?:[.!,]+| [-\u2014]) *"
)
# An agent's reply often opens with its checks, and comes to the matter afterwards.
_ALL_CLEAR = lazy_pattern(
    r"(?i)(?:all|\d+) [^.:]{0,50}\b(?:pass\w*|clean|green)\b[^.:]{0,50}\. (?=.{40})"
)
_LEAD_IN = lazy_pattern(
    r"(?i)(?:^|(?<=[.!] ))(?:here(?:'s| is| are)|(?:a |in )?summary)[^.]{0,80}[:.]$"
)

_SECTION = lazy_pattern(r"(?m)^(?=#+ )")
_PURPOSE = lazy_pattern(r"(?i)#+ +(?:context|goal|purpose|problem|summary|overview|background|why)")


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
    """Return the first lines that aren't blank."""
    telling = [line for line in text.strip().split("\n") if line.strip()]
    kept = beginning("\n".join(telling[:lines]), most)
    if len(telling) > lines and not kept.endswith("…"):
        return f"{kept} …"
    return kept


def ending(text: str, lines: int = 12, most: int = 1200) -> str:
    """Return the last lines, where test runners and compilers put their verdict."""
    text = text.strip("\n")
    kept = "\n".join(text.split("\n")[-lines:])[-most:]
    if kept == text:
        return text
    return f"…\n{kept}"


def _sentences(text: str) -> list[str]:
    found = []
    for raw in _FENCED.sub("", text[:10_000]).split("\n"):
        if _NO_SENTENCE.match(raw.strip()):
            continue
        line = _LINE_MARKUP.sub("", raw).strip()
        pleasantry = _PLEASANTRY.match(line)
        line = _LEAD_IN.sub("", line[pleasantry.end() :] if pleasantry else line).strip()
        if line:
            is_item = raw.lstrip()[:1] in "-*+0123456789" and line[-1] not in ".:!?;,"
            found.append(f"{line};" if is_item else line)
    return found


def substance(text: str, most: int) -> str:
    """Return the start of what some Markdown says, on one line, past its "Done!" and headings."""
    said = " ".join(_sentences(text)).removesuffix(";") or " ".join(text.split())
    all_clear = _ALL_CLEAR.match(said)
    if all_clear:
        said = said[all_clear.end() :]
    if len(said) <= most:
        return said
    cut = said[:most]
    whole_sentences = re.match(r".{60,}[.!?](?= )", cut)
    if whole_sentences:
        return whole_sentences[0]
    return f"{cut.rpartition(' ')[0] or cut} …"


def purpose(plan_body: str) -> str:
    """Return the section in which a plan says what it is for, or else its first with any words."""
    without_code = re.sub(r":\s*\n…", ": …", _FENCED.sub("…", plan_body))
    sections = [each for each in _SECTION.split(without_code) if _sentences(each)]
    return next(filter(_PURPOSE.match, sections), sections[0] if sections else "")


def goal(request: str, most: int) -> str:
    """Shorten a request to one line. For a whole plan, that is its heading and its purpose."""
    plan = re.match(r"(?s)(?:[^\n]{0,80}:\s+)?#{1,3} +(?:Plan: )?([^\n]+)(.*)", request)
    if plan is None:
        return substance(request, most)
    return f"{plan[1].strip().rstrip('.')}. {substance(purpose(plan[2]), most)}".strip()


def leading_blocks(text: str, most: int) -> str:
    """Return as many whole lines of some Markdown as fit, not ending on a heading or a lead-in."""
    text = text.strip()
    if len(text) <= most:
        return text
    lines = text[:most].split("\n")[:-1]
    while lines and re.search(r"^#|^\W*$|:\**$|^\*\*.*\*\*$", lines[-1]) and "```" not in lines[-1]:
        lines.pop()
    if not lines:
        return beginning(text, most)
    if sum(line.lstrip().startswith("```") for line in lines) % 2:
        lines.append("```")
    return "\n".join([*lines, "", "…"])


def name_list(names: list[str], most: int = _MOST_FILES) -> str:
    return first_few(list(map(code, names)), most)


def file_list(files: Collection[str], most: int = _MOST_FILES) -> str:
    """List files as Markdown, or count them by folder if there are many."""
    paths = list(files)
    if len(paths) <= max(most, _MOST_FILES):
        return name_list(paths, most)
    folders = Counter(map(_top_folders, paths))
    crowded = [folder for folder, count in folders.most_common(_MOST_FOLDERS) if count > 3]
    parts = []
    for folder in crowded:
        parts.append(f"{folders[folder]:,} in {code(folder) if folder else 'the top folder'}")
    others = [path for path in paths if _top_folders(path) not in crowded]
    if others:
        parts.append(name_list(others, most))
    return f"{len(paths):,} files ({', '.join(parts)})"


def _top_folders(path: str) -> str:
    return "".join(f"{folder}/" for folder in path.split("/")[:-1][:2])
