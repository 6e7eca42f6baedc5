"""Reading TOML into a model, with errors that name the file, the key and the way out."""

import functools
import operator
import os
import re
import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import SettingsError

from sessrec.base.errors import UsageError, describe, fix_for, suggest
from sessrec.base.text import BOM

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
_MOST_MISTAKES = 8
_CORRECT_IT = "Correct that, and run the command again. Recording goes on as last synced."
_NO_PERMISSIONS = (
    "sessrec ports hooks, never permissions. What an agent may do is each project's own decision, "
    "and copying it would grant rights in repos where nobody approved them. Remove this key."
)


def _has_key(document: Any, location: Location) -> bool:
    try:
        functools.reduce(operator.getitem, location, document)
    except (LookupError, TypeError):
        return False
    return True


def _line_of(text: str, location: Location) -> int | None:
    """Where a key is set. No TOML parser says, so this finds the shortest start that has it."""
    text = text.removeprefix(BOM)
    starts = [found.start() for found in _STATEMENT.finditer(text)]

    def has_it(statement: int) -> bool:
        for end in (*starts[statement + 1 : statement + 20], len(text)):
            with suppress(tomllib.TOMLDecodeError):  # The cut went through a value.
                return _has_key(tomllib.loads(text[:end]), location)
        return False

    index = bisect_left(range(len(starts)), True, key=has_it)
    if index < len(starts):
        return text.count("\n", 0, starts[index]) + 1
    return _line_of(text, location[:-1]) if location[1:] else None  # A key that is missing.


def mistake(file: Path, location: Location, problem: str) -> UsageError:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    place = str(file)
    with suppress(OSError, ValueError):
        if file.is_file() and (line := _line_of(file.read_text(encoding="utf-8"), location)):
            place += f", line {line}"
    return UsageError(f"{place}: {key.removeprefix('.')}: {problem}", _CORRECT_IT)


def read_config_text(file: Path) -> str:
    try:
        return file.read_bytes().decode()
    except OSError as error:
        raise UsageError(f"cannot read {describe(error)}", fix_for(error)) from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UsageError(f"{file}: line {line} is not UTF-8", "Save the file as UTF-8.") from None


def _model_at(model: type[BaseModel], location: Location) -> type[BaseModel]:
    for part in location:
        if field := model.model_fields.get(str(part)):
            kinds = (field.annotation, *get_args(field.annotation))
            tables = [k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)]
            model = tables[0] if tables else model
    return model


def _unknown_key(model: type[BaseModel], location: Location) -> str:
    fields = _model_at(model, location[:-1]).model_fields
    known = [field.alias or name for name, field in fields.items()]
    return f"unknown key. {suggest(str(location[-1]), known)}"


def _explain(model: type[BaseModel], error: ErrorDetails) -> str:
    kind, value = error["type"], error["input"]
    if kind == "extra_forbidden":
        return _unknown_key(model, error["loc"])
    if kind == "missing":
        return "this key is required"
    if kind == "value_error":
        return error["msg"].removeprefix("Value error, ")
    if kind == "literal_error":
        choices = error["ctx"]["expected"]
        valid = choices.replace(" or ", ", ").replace("'", "").split(", ")
        return f"expected {choices}, not {value!r}. {suggest(str(value), valid)}"
    if kind == "list_type" and error["loc"][-1] in ("repos", "hooks"):
        return (
            f"expected a list of tables, each headed with double brackets: [[{error['loc'][-1]}]]"
        )
    return f"expected {_EXPECTED[kind]}, not {value!r}" if kind in _EXPECTED else error["msg"]


def _report(file: Path, model: type[BaseModel], errors: list[ErrorDetails]) -> UsageError:
    lines = []
    # A misspelt key also makes a required one go missing, and the misspelling is the news.
    ordered = sorted(errors, key=lambda error: error["type"] != "extra_forbidden")
    for error in ordered[:_MOST_MISTAKES]:
        location = [part for part in error["loc"] if part not in ("int", "float")]
        variable = "SESSREC_" + "__".join(map(str, location[:2])).upper()
        origin = Path(f"${variable}") if os.environ.get(variable) else file
        lines.append(str(mistake(origin, location, _explain(model, error))))
    if len(errors) > _MOST_MISTAKES:
        lines.append(f"and {len(errors) - _MOST_MISTAKES} more")
    return UsageError("\n".join(dict.fromkeys(lines)), _CORRECT_IT)


def _refuse_permissions(file: Path, value: Any, location: Location) -> None:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key == "permissions" and location != ["profiles"]:
                raise mistake(file, [*location, key], _NO_PERMISSIONS)
            _refuse_permissions(file, inner, [*location, key])


def parse(file: Path, text: str, model: type[Model]) -> Model:
    try:
        document = tomllib.loads(text.removeprefix(BOM))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        last_line = f"line {text.rstrip().count(chr(10)) + 1}, the end of the file"
        reason = str(error).replace("at end of document", f"at {last_line}")
        raise UsageError(f"{file}: not valid TOML: {reason}", _CORRECT_IT) from None
    _refuse_permissions(file, document, [])
    # Checked here because BaseSettings takes keys such as `_env_file` as instructions.
    for key in document:
        if key not in model.model_fields:
            raise mistake(file, [key], _unknown_key(model, [key]))
    try:
        return model(**document)
    except ValidationError as error:
        raise _report(file, model, error.errors()) from None
    except SettingsError as error:
        raise UsageError(
            f"a SESSREC_ variable is not valid: {error}",
            "Write a list as JSON, for example SESSREC_DEFAULTS__TRUNKS='[\"main\"]'.",
        ) from None
