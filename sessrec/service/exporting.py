"""Exporting the Story of chosen work as text or to a file."""

from dataclasses import dataclass, field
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
    text: str | None  # None if it went to a file.
    features: list[str] = field(metadata={"only_if_set": True})  # If there are several.


def render(story: Story, format: str) -> str:
    story = home.abbreviated(story)
    if format == "html":
        # Late, since only this one needs Jinja.
        from sessrec.render.export import page

        return page.render(story)
    if format == "story":
        return outline.render(story)
    return pull_request.render(story)


def _write(file: Path, text: str) -> None:
    try:
        if file.is_file() and not str(file).startswith("/dev/"):
            write_text(file, text)  # So that a failure leaves the earlier file as it was.
        else:
            file.write_text(text, encoding="utf-8")  # It may be a pipe, or /dev/stdout.
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SessrecError(
            f"cannot write {file}: {error.strerror}",
            "Give -o a file in a folder that exists and that you can write to.",
        ) from None


def export(record: Record, wanted: WorkFilter, format: str, file: Path | None) -> Export:
    story = select(record, wanted)
    text = render(story, format)
    if file:
        _write(file, text)
    return Export(
        story.feature,
        format,
        file=file.absolute() if file else None,
        text=None if file else text,
        features=story.features,
        more_coming=story.more_coming,
    )
