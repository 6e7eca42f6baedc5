"""What a backend must return, and checking that it did. One fault refuses the whole answer."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from sessrec.agents.facts import Json
from sessrec.base.text import storable, visible
from sessrec.record.files.memory_file import MemoryFile

LONGEST_BODY = 6000
_FILE_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]*(\.[A-Za-z0-9_-]+)*\.md$"
# The agent would obey a file with such a name, instead of taking it as background.
_INSTRUCTION_FILES = ("claude.md", "claude.local.md")
_REFUSAL = re.compile(
    r"(?i)\W*(?:(?:i['\u2019]m |i am )?sorry\b|i apologi[sz]e|as an ai\b"
    r"|i(?: can['\u2019]t| cannot| won['\u2019]t|(?:['\u2019]m| am) unable to)"
    r" (?:help|assist|comply|provide|do that))"
)


class Refused(Exception):
    pass


def _trimmed(value: Any) -> Any:
    return storable(value).strip() if isinstance(value, str) else value


def _no_instruction_file(name: str) -> str:
    if name.lower() in _INSTRUCTION_FILES:
        raise ValueError(f"{name!r} is not a plain name for a memory file")
    return name


def _no_refusal(body: str) -> str:
    if _REFUSAL.match(body):
        raise ValueError("the model refused")
    return body


_TRIM = BeforeValidator(_trimmed)


class _ProposedFile(BaseModel):
    file: Annotated[
        str,
        Field(min_length=1, max_length=64, pattern=_FILE_NAME),
        AfterValidator(_no_instruction_file),
    ]
    name: Annotated[str, Field(min_length=1, max_length=100), _TRIM]
    description: Annotated[str, Field(min_length=1, max_length=300), _TRIM]
    type: Literal["feedback", "user", "project", "reference"]
    body: Annotated[
        str, Field(min_length=1, max_length=LONGEST_BODY), _TRIM, AfterValidator(_no_refusal)
    ]


class _Proposal(BaseModel):
    files: list[_ProposedFile]
    retire: list[str] | None = None


def schema(max_files: int) -> Json:
    """Return the answer's JSON schema, without references or titles, since a model reads it."""
    item = _ProposedFile.model_json_schema()
    for part in (item, *item["properties"].values()):
        del part["title"]
    files = {"type": "array", "maxItems": max_files, "items": item}
    retire = {"type": "array", "items": {"type": "string"}}
    return {
        "type": "object",
        "properties": {"files": files, "retire": retire},
        "required": ["files"],
    }


def _validated(output: Any) -> _Proposal:
    try:
        return _Proposal.model_validate(output)
    except ValidationError as error:
        mistake = error.errors()[0]
    if len(mistake["loc"]) < 2:
        raise Refused('the answer is not an object with a "files" list')
    place = ".".join(map(str, mistake["loc"]))
    raise Refused(f"{place}: {mistake['msg'].removeprefix('Value error, ')}")


def _as_memory(proposed: _ProposedFile, redact: Callable[[str], str]) -> MemoryFile:
    return MemoryFile(
        file=proposed.file,
        name=" ".join(visible(redact(proposed.name)).split()),
        description=" ".join(visible(redact(proposed.description)).split()),
        type=proposed.type,
        body=visible(redact(proposed.body)),
    )


def to_retire(output: Any) -> set[str]:
    return {name.lower() for name in _validated(output).retire or []}


def memories(output: Any, max_files: int, redact: Callable[[str], str]) -> list[MemoryFile]:
    files = _validated(output).files
    if len(files) > max_files:
        raise Refused(f"the answer has {len(files)} files, and max_files is {max_files}")
    if len({proposed.file.lower() for proposed in files}) < len(files):
        raise Refused("the answer names one file twice")
    return [_as_memory(proposed, redact) for proposed in files]
