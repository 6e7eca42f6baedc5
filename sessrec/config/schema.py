"""A JSON Schema for sessrec.toml, for editors. Loading the file checks more than this can."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from sessrec.agents import AGENTS
from sessrec.agents.facts import Json
from sessrec.config.models import Settings
from sessrec.config.profiles import GLOBAL_LAYERS, LAYERS


class _ForToml(GenerateJsonSchema):
    """TOML has no null: an optional key is simply left out."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def generate() -> Json:
    schema = Settings.model_json_schema(schema_generator=_ForToml)
    tables = {name: table["properties"] for name, table in schema["$defs"].items()}
    # The models take any name here, so that a mistake can be answered with the nearest one.
    tables["Profile"]["layers"]["items"] = {"enum": list(LAYERS)}
    tables["Profile"]["without"]["items"] = {"enum": [one for one in LAYERS if one != "launcher"]}
    tables["Global"]["layers"]["items"] = {"enum": list(GLOBAL_LAYERS)}
    with_hooks = [agent.name for agent in AGENTS.values() if agent.layout != "plugin"]
    tables["Hook"]["source"]["enum"] = [*with_hooks, "git"]
    tables["Hook"]["permissions"] = False
    # Pydantic has no way to say a bound on a union.
    timeout = {"type": "number", "exclusiveMinimum": 0}
    tables["Hook"]["timeout"] = timeout | {"description": tables["Hook"]["timeout"]["description"]}
    return {"$schema": _ForToml.schema_dialect, **schema, "title": "sessrec.toml"}
