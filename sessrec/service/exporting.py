"""Exporting the Story of chosen work as text or to a file."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.files import write_text
from sessrec.render.export import home, outline, pull_request
from sessrec.service.record import Record
from sessrec.service.selecting import WorkFilter, select
from sessrec.views.results import ReadResult
from sessrec.views.story.story import Story


@dataclass
class Export(ReadResult):
    feature: str
    format: str
    file: Path | None
    text: str | None  # None if it went to a file, and in a dry run.
    features: list[str] = field(metadata={"only_if_set": True})  # If there are several.
    prompt: str | None = field(default=None, metadata={"only_if_set": True})  # Of a dry run.


def render(story: Story, format: str) -> str:
    story = home.abbreviated(story)
    if format == "html":
        # Late, since only this one needs Jinja.
        from sessrec.render.export import page

        return page.render(story)
    if format == "story":
        return outline.render(story)
    return pull_request.render(story)


def _unwritable(file: Path, reason: str | None) -> SessrecError:
    fix = "Give -o a file in a folder that exists and that you can write to."
    return SessrecError(f"cannot write {file}: {reason}", fix)


def _write(file: Path, text: str) -> None:
    try:
        if file.is_file() and not str(file).startswith("/dev/"):
            write_text(file, text)  # So that a failure leaves the earlier file as it was.
        else:
            file.write_text(text, encoding="utf-8")  # It may be a pipe, or /dev/stdout.
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _unwritable(file, error.strerror) from None


def _deliver(story: Story, format: str, text: str | None, file: Path | None) -> Export:
    if file and text is not None:
        _write(file, text)
    return Export(
        story.feature,
        format,
        file=file.absolute() if file else None,
        text=None if file else text,
        features=story.features,
        more_coming=story.more_coming,
    )


def export(record: Record, wanted: WorkFilter, format: str, file: Path | None) -> Export:
    story = select(record, wanted)
    return _deliver(story, format, render(story, format), file)


def export_by_model(
    record: Record, config: Path, wanted: WorkFilter, format: str, file: Path | None, dry_run: bool
) -> Export:
    """Have the user's model write the export. A dry run only returns the prompt."""
    # Late, since other exports need none of it.
    from sessrec.service.memory import use_config
    from sessrec.service.writing_up import WriteUp

    use_config(record, config)
    write_up = WriteUp(record, wanted, format)
    if dry_run:
        return replace(_deliver(write_up.story, format, None, None), prompt=write_up.prompt.text)
    # Checked first, since the answer is paid for.
    if file and (file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK)):
        raise _unwritable(file, "it is a folder, or its place is missing or read-only")
    return _deliver(write_up.story, format, write_up.write(), file)
