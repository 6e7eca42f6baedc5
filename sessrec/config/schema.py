"""A JSON Schema for sessrec.toml, for editors. Loading the file checks more than this can."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from sessrec.agents.facts import Json
from sessrec.agents.table import AGENTS
from sessrec.config.models import Settings
from sessrec.config.profiles import GLOBAL_LAYERS, LAYERS


class _ForToml(GenerateJsonSchema):
    """A schema generator that leaves out null, which TOML does not have."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _list_valid_names(tables: dict[str, Json]) -> None:
    """Add the valid names of layers and sources to the schema.

    The models take any name, so that a mistake can be answered with the nearest valid one.
    """
    removable = [layer for layer in LAYERS if layer != "launcher"]
    with_hooks = [agent.name for agent in AGENTS.values() if agent.layout != "plugin"]
    tables["Profile"]["layers"]["items"] = {"enum": list(LAYERS)}
    tables["Profile"]["without"]["items"] = {"enum": removable}
    tables["Global"]["layers"]["items"] = {"enum": list(GLOBAL_LAYERS)}
    tables["Hook"]["source"]["enum"] = [*with_hooks, "git"]


def generate() -> Json:
    schema = Settings.model_json_schema(schema_generator=_ForToml)
    tables = {name: table["properties"] for name, table in schema["$defs"].items()}
    _list_valid_names(tables)
    hook = tables["Hook"]
    hook["permissions"] = False
    # Pydantic has no way to say a bound on a union.
    description = hook["timeout"]["description"]
    hook["timeout"] = {"type": "number", "exclusiveMinimum": 0, "description": description}
    return {"$schema": _ForToml.schema_dialect, **schema, "title": "sessrec.toml"}
