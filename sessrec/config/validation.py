"""Reading TOML into a model, with errors that name the file, the key and the fix."""

import os
import re
import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sessrec.base.errors import UsageError, describe, fix_for, suggest
from sessrec.base.files import read_text
from sessrec.base.text import decode_exactly, line_of_stray_byte, split_mark
from sessrec.config.models import Settings

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]

_EXPECTED = {
    "string_type": "a string",
    "string_too_short": "a string that is not empty",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_parsing": "a number",
    "greater_than_equal": "a number from 0 up",
    "float_type": "a number",
    "greater_than": "a number above 0",
}
_STATEMENT = re.compile(r"""(?m)^[ \t]*(?:\[|[\w"'.-]+[ \t]*=)""")
_MOST_CUTS = 20
_MOST_MISTAKES = 8
_CORRECT_IT = "Correct that, and run the command again. Recording goes on as last synced."
_NO_PERMISSIONS = (
    "sessrec ports hooks, never permissions. What an agent may do is each project's own decision, "
    "and copying it would grant rights in repos where nobody approved them. Remove this key."
)


def _has_key(document: Any, location: Location) -> bool:
    value = document
    for part in location:
        try:
            value = value[part]
        except (LookupError, TypeError):
            return False
    return True


def _line_of(text: str, location: Location) -> int | None:
    """Return the line that sets a key.

    No TOML parser tells, so this searches for the shortest start of the text that has the key.
    """
    starts = [statement.start() for statement in _STATEMENT.finditer(text)]

    def is_set_by_end_of(statement: int) -> bool:
        cuts = starts[statement + 1 : statement + _MOST_CUTS]
        for cut in (*cuts, len(text)):
            with suppress(tomllib.TOMLDecodeError):  # The cut went through a value.
                return _has_key(tomllib.loads(text[:cut]), location)
        return False

    index = bisect_left(range(len(starts)), True, key=is_set_by_end_of)
    if index < len(starts):
        return text.count("\n", 0, starts[index]) + 1
    if len(location) > 1:
        return _line_of(text, location[:-1])  # The key is missing, so point at its table.
    return None


def _line_in_file(file: Path, location: Location) -> int | None:
    with suppress(OSError, ValueError):
        if file.is_file():
            return _line_of(read_text(file) or "", location)
    return None


def _dotted(location: Location) -> str:
    """Format a location as a key such as `repos[0].path`."""
    key = ""
    for part in location:
        if isinstance(part, int):
            key += f"[{part}]"
        else:
            key += f".{part}"
    return key.removeprefix(".")


def mistake(file: Path, location: Location, problem: str) -> UsageError:
    """Make the error for a wrong key, with its file and line."""
    where = str(file)
    line = _line_in_file(file, location)
    if line:
        where += f", line {line}"
    return UsageError(f"{where}: {_dotted(location)}: {problem}", _CORRECT_IT)


def read_config_text(file: Path) -> str:
    """Return a config file's exact text, since `add` and `remove` write it back."""
    try:
        text = decode_exactly(file.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {describe(error)}", fix_for(error)) from None
    line = line_of_stray_byte(text)
    if line:
        raise UsageError(f"{file}: line {line} is not UTF-8", "Save the file as UTF-8.")
    return text


def _model_in(annotation: Any) -> type[BaseModel] | None:
    """Return the model that a field holds, alone or in a list or a table."""
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind
    return None


def _model_at(model: type[BaseModel], location: Location) -> type[BaseModel]:
    for part in location:
        field = model.model_fields.get(str(part))
        if field:
            model = _model_in(field.annotation) or model
    return model


def _unknown_key(model: type[BaseModel], location: Location) -> str:
    fields = _model_at(model, location[:-1]).model_fields
    known = [field.alias or name for name, field in fields.items()]
    return f"unknown key. {suggest(str(location[-1]), known)}"


def _explain(model: type[BaseModel], error: ErrorDetails) -> str:
    kind = error["type"]
    value = error["input"]
    location = error["loc"]
    if kind == "extra_forbidden":
        return _unknown_key(model, location)
    if kind == "missing":
        return "this key is required"
    if kind == "value_error":
        return error["msg"].removeprefix("Value error, ")
    if kind == "literal_error":
        choices = error["ctx"]["expected"]
        valid = choices.replace(" or ", ", ").replace("'", "").split(", ")
        return f"expected {choices}, not {value!r}. {suggest(str(value), valid)}"
    if kind == "list_type" and location[-1] in ("repos", "hooks"):
        return f"expected a list of tables, each headed with double brackets: [[{location[-1]}]]"
    if kind in _EXPECTED:
        return f"expected {_EXPECTED[kind]}, not {value!r}"
    return error["msg"]


def _origin(file: Path, location: Location) -> Path:
    """Return where a value came from: the file, or a variable that overrides it."""
    variable = "SESSREC_" + "__".join(map(str, location[:2])).upper()
    if os.environ.get(variable):
        return Path(f"${variable}")
    return file


def _report(file: Path, model: type[BaseModel], errors: list[ErrorDetails]) -> UsageError:
    lines = []
    # A misspelt key also makes a required one go missing, and the misspelling is the news.
    ordered = sorted(errors, key=lambda error: error["type"] != "extra_forbidden")
    for error in ordered[:_MOST_MISTAKES]:
        # Pydantic reports on each member of a union, as if that were a key.
        location = [part for part in error["loc"] if part not in ("int", "float")]
        line = str(mistake(_origin(file, location), location, _explain(model, error)))
        if line not in lines:
            lines.append(line)
    if len(errors) > _MOST_MISTAKES:
        lines.append(f"and {len(errors) - _MOST_MISTAKES} more")
    return UsageError("\n".join(lines), _CORRECT_IT)


def _refuse_permissions(file: Path, value: Any, location: Location) -> None:
    if isinstance(value, list):
        for index, inner in enumerate(value):
            _refuse_permissions(file, inner, [*location, index])
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key == "permissions" and location != ["profiles"]:  # There it is a profile's name.
                raise mistake(file, [*location, key], _NO_PERMISSIONS)
            _refuse_permissions(file, inner, [*location, key])


def _parse_toml(file: Path, text: str) -> dict[str, Any]:
    _, body = split_mark(text)
    try:
        return tomllib.loads(body)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        last_line = body.rstrip().count("\n") + 1
        at_end = f"at line {last_line}, the end of the file"
        reason = str(error).replace("at end of document", at_end)
        raise UsageError(f"{file}: not valid TOML: {reason}", _CORRECT_IT) from None


def _has_overrides() -> bool:
    """Tell whether a variable such as SESSREC_MEMORY__MODEL is set."""
    starts = tuple(f"sessrec_{section}" for section in Settings.model_fields)
    return any(name.lower().startswith(starts) for name in os.environ)


def parse(file: Path, text: str, model: type[Model]) -> Model:
    """Parse TOML into a model, or raise a UsageError that names each mistake's line."""
    document = _parse_toml(file, text)
    _refuse_permissions(file, document, [])
    # Checked here because pydantic-settings takes keys such as `_env_file` as instructions.
    for key in document:
        if key not in model.model_fields:
            raise mistake(file, [key], _unknown_key(model, [key]))
    try:
        if model is Settings and _has_overrides():
            from sessrec.config import overrides  # Late, since its library loads asyncio and ssl.

            return cast(Model, overrides.settings_from(document))
        return model(**document)
    except ValidationError as error:
        raise _report(file, model, error.errors()) from None
