"""The `ignore` layer: hides what sessrec writes from git, and nothing else."""

import re
from collections.abc import Iterable
from pathlib import Path

from sessrec.base.files import TEMP_SUFFIX
from sessrec.base.paths import real, relative
from sessrec.git.checkouts import Checkout
from sessrec.layers.notes_layout import NOTE_PATTERNS, STATE_FILE
from sessrec.layers.target import Target
from sessrec.planner.parts import FilePart


def _pattern(checkout: Checkout | None, path: Path) -> str | None:
    # Git doesn't follow symlinks, so it is the real place that has to be ignored.
    if checkout is None:
        return None
    return "/" + re.sub(r"[\\*?\[]| $", r"\\\g<0>", relative(path, checkout.top))


def parts(target: Target, written: Iterable[Path]) -> list[FilePart]:
    """`written` is the files that hold something of sessrec's."""
    if target.listed is None or "ignore" not in target.layers:
        return []
    options = target.listed.options
    exclude = target.home.common_dir / "info" / "exclude"
    gitignore = target.home.top / ".gitignore"
    # Git doesn't read a .gitignore that is a symlink, and a clone's could point at any file.
    usable = options.ignore_file == "gitignore" and not gitignore.is_symlink()
    chosen = gitignore if usable else exclude
    lines: dict[Path, list[str | None]] = {chosen: [], exclude: []}
    folder = real(target.home.top / options.notes_dir)
    if notes := _pattern(target.checkout_of(folder), folder):
        lines[chosen] += [
            f"{notes}/{STATE_FILE}",
            *(f"{notes}/**/{name}" for name in NOTE_PATTERNS),
        ]
    for path in map(target.real_file, written):
        # Always in `exclude` too, since an older branch has an older .gitignore.
        if holder := target.holder_of(path):
            own_exclude = holder.common_dir / "info" / "exclude"
            for file in (own_exclude, chosen) if holder == target.home else (own_exclude,):
                lines.setdefault(file, []).append(_pattern(holder, path))
    lines[chosen].append(f"*{TEMP_SUFFIX}")
    return [
        FilePart("ignore", file, "patterns", dict.fromkeys(filter(None, patterns), True))
        for file, patterns in lines.items()
        if any(patterns)
    ]
