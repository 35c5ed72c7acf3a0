"""The configuration's JSON Schema and its reference tables, both made from the models."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from stages.framework.artifacts.markdown_sections import blocks
from stages.framework.engine.checkpoint import Options
from stages.framework.engine.manifest import load_manifest
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig

SCHEMA_FILE = Path("docs/arcus.schema.json")
PAGE = Path("docs/configuration.md")
_MARK = "<!-- From here on, made from stages/toolkit/config/schema.py by `python -m bot.cli.config.reference`. -->"
_KINDS = {"string": "text", "number": "a number", "boolean": "`true`, `false`"}


class _ForToml(GenerateJsonSchema):
    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        """Drop the null case, since TOML has none."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"]) if schema["default"] is None else super().default_schema(schema)

    def list_schema(self, schema: Any) -> JsonSchemaValue:
        """Accept a single value in place of a list of one."""
        listed = super().list_schema(schema)
        return {"anyOf": [listed["items"], listed]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def in_force(config: RepoConfig) -> dict[str, object]:
    """The configuration with its defaults. What is still missing, such as `base`, is detected when a run starts."""
    gates = [name for name, gate in load_manifest().gate.items() if gate.default]
    return {"mode": config.mode, "rigor": Options().rigor, "stop_after": gates} | config.model_dump(exclude_none=True)


def schema() -> JsonSchemaValue:
    made = RepoConfig.model_json_schema(schema_generator=_ForToml)
    for name, default in in_force(RepoConfig()).items():
        made["properties"][name]["default"] = default
    return {"$schema": _ForToml.schema_dialect, **made, "title": CONFIG_PATH}


def schema_text() -> str:
    return json.dumps(schema(), indent=2) + "\n"


def reference_page(page: str) -> str:
    """The page with its tables regenerated."""
    return blocks(page.partition(_MARK)[0] + _MARK, *_sections(schema())) + "\n"


def _sections(whole: JsonSchemaValue) -> Iterator[str]:
    settings = {name: each for name, each in whole["properties"].items() if _is_scalar(each)}
    yield blocks("## Top level", _table(settings))
    for name, each in whole["properties"].items():
        if name not in settings:
            table = whole["$defs"].get(_item_schema(each).get("$ref", "").rpartition("/")[2], each)
            heading = f"## `[[{name}]]`" if "anyOf" in each else f"## `[{name}]`"
            yield blocks(heading, table["description"], _table(table["properties"]) if "properties" in table else "")


def _item_schema(setting: JsonSchemaValue) -> JsonSchemaValue:
    one: JsonSchemaValue = setting.get("anyOf", [setting])[0]
    return one


def _is_scalar(setting: JsonSchemaValue) -> bool:
    return _item_schema(setting).get("type") in _KINDS


def _table(settings: dict[str, JsonSchemaValue]) -> str:
    rows = ["| Setting | Takes | Default | Meaning |", "|---|---|---|---|"]
    for name, setting in settings.items():
        one, default = _item_schema(setting), setting.get("default", "")
        takes = ", ".join(f"`{choice}`" for choice in one.get("enum", ())) or _KINDS[one["type"]]
        takes = f"a list of {takes}" if "anyOf" in setting else takes
        shown = "" if default in ("", []) else f"`{json.dumps(default)}`"
        rows.append(f"| `{name}` | {takes} | {shown} | {setting['description']} |")
    return "\n".join(rows)


if __name__ == "__main__":
    SCHEMA_FILE.write_text(schema_text())
    PAGE.write_text(reference_page(PAGE.read_text()))
