"""The `ignore` layer: hides what sessrec writes from git, and nothing else."""

from collections.abc import Iterable
from pathlib import Path

from sessrec.base.files import TEMP_SUFFIX
from sessrec.base.paths import real, relative
from sessrec.git.checkouts import Checkout
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.parts import FilePart
from sessrec.record.files.notes_layout import NOTE_PATTERNS, STATE_FILE, pattern_for


def _exclude_file(checkout: Checkout) -> Path:
    return checkout.common_dir / "info" / "exclude"


def _chosen_file(home: Checkout, ignore_file: str) -> Path:
    gitignore = home.top / ".gitignore"
    # Git doesn't read a .gitignore that is a symlink, and a clone's could point at any file.
    if ignore_file == "gitignore" and not gitignore.is_symlink():
        return gitignore
    return _exclude_file(home)


def _pattern(checkout: Checkout, real_path: Path) -> str:
    """Return the ignore line for a file's real path, since git does not follow symlinks."""
    return pattern_for(relative(real_path, checkout.top))


def _notes_patterns(target: Target, notes_dir: str) -> list[str]:
    folder = real(target.home.top / notes_dir)
    checkout = target.checkout_of(folder)
    if checkout is None:
        return []
    notes = _pattern(checkout, folder)
    patterns = [f"{notes}/{STATE_FILE}"]
    for name in NOTE_PATTERNS:
        patterns.append(f"{notes}/**/{name}")
    return patterns


def parts(target: Target, written: Iterable[Path]) -> list[FilePart]:
    """Return the ignore lines for the notes and for `written`, the files with a part of ours."""
    if target.listed is None or "ignore" not in target.layers:
        return []
    options = target.listed.options
    chosen = _chosen_file(target.home, options.ignore_file)
    patterns_by_file: dict[Path, list[str]] = {chosen: [], _exclude_file(target.home): []}
    patterns_by_file[chosen] += _notes_patterns(target, options.notes_dir)
    for path in written:
        real_path = target.real_file(path)
        holder = target.holder_of(real_path)
        if holder is None:
            continue
        pattern = _pattern(holder, real_path)
        # Always in `exclude` too, since an older branch has an older .gitignore.
        patterns_by_file.setdefault(_exclude_file(holder), []).append(pattern)
        if holder == target.home:
            patterns_by_file[chosen].append(pattern)
    patterns_by_file[chosen].append(f"*{TEMP_SUFFIX}")
    result = []
    for file, patterns in patterns_by_file.items():
        if patterns:
            result.append(FilePart("ignore", file, "patterns", dict.fromkeys(patterns, True)))
    return result
