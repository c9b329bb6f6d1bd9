"""The config reference, generated from the schema by `foldwise keys > docs/reference/config.md`."""

import json
from collections.abc import Collection
from typing import Any

from foldwise.config.schema import Config
from foldwise.config.tables import FileConfig, SideTableConfig

JsonSchema = dict[str, Any]

_INTRODUCTION = """\
# Config reference

`foldwise keys` generates this page from the schema. An unknown key is an error.
The [reference of methods](methods.md) links to the parameters of each imputer, resampler, model and feature set."""
_BOUND_SYMBOLS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def render_config_reference() -> str:
    """Return the reference as Markdown: a table of the top-level keys, then one for each nested section."""
    schema = Config.model_json_schema()
    blocks = [_INTRODUCTION, _render_table(schema)]
    for name, section in schema["$defs"].items():
        inherited_keys = list(FileConfig.model_fields) if name == SideTableConfig.__name__ else []
        blocks += [f"## {name}", section["description"], _render_table(section, inherited_keys)]
    return "\n\n".join(blocks)


def _render_table(section: JsonSchema, omitted_keys: Collection[str] = ()) -> str:
    lines = ["| key | type | default | description |", "| --- | --- | --- | --- |"]
    for key, field in section["properties"].items():
        if key in omitted_keys:
            continue
        default = "required" if key in section.get("required", []) else _format_default(field.get("default"))
        lines.append(f"| `{key}` | {_format_type(field)} | {default} | {field['description']} |")
    return "\n".join(lines)


def _format_default(default: object) -> str:
    if default in (None, "", [], {}):
        return ""
    unquoted = json.dumps(default).replace('"', "")
    return f"`{unquoted}`"


def _format_type(schema: JsonSchema) -> str:
    alternatives = schema.get("anyOf") or schema.get("oneOf")
    if alternatives:
        type_names = [_format_type(alternative) for alternative in alternatives if alternative.get("type") != "null"]
        return " or ".join(dict.fromkeys(type_names))
    if "$ref" in schema:
        section_name = schema["$ref"].removeprefix("#/$defs/")
        return f"[{section_name}](#{section_name.lower()})"
    if "const" in schema:
        return f"`{json.dumps(schema['const'])}`"
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if schema.get("type") == "array":
        return f"list of {_format_type(schema['items'])}"
    if schema.get("type") == "object":
        return f"mapping to {_format_type(schema['additionalProperties'])}"
    return _format_scalar_type(schema)


def _format_scalar_type(schema: JsonSchema) -> str:
    type_name = schema.get("type", "values").replace("string", "text")
    bounds = ", ".join(f"{symbol} {schema[key]:,}" for key, symbol in _BOUND_SYMBOLS.items() if key in schema)
    return f"{type_name} {bounds}".strip()
