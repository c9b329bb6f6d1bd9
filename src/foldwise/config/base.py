"""The base class and the field types that all config sections share."""

import datetime
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from foldwise.config.scalars import accepts_boolean, resolve_boolean_words
from foldwise.utils.formatting import format_suggestion


def _convert_to_text(value: object) -> object:
    """Convert a scalar to text, such as the column name 2024."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float | datetime.date):
        return str(value)
    return value


def _wrap_in_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


# Plain assignments, because pydantic would list a `type` alias as a section of the config reference.
Text = Annotated[str, BeforeValidator(_convert_to_text)]
TextList = Annotated[list[Text], BeforeValidator(_wrap_in_list)]


class ConfigSection(BaseModel):
    """A mapping with a fixed set of keys. An unknown key is an error that suggests the closest valid one.

    The docstrings of subclasses and of their fields are the text of docs/reference/config.md.
    """

    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        ser_json_inf_nan="constants",
        defer_build=True,
    )
    # In a section that allows extra keys, those whose values are text.
    extra_text_keys: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def expand_short_form(cls, value: Any) -> Any:
        """Convert a short form, such as a bare file name, to a mapping. The base class has no short form."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _expand_and_check_keys(cls, value: Any) -> Any:
        value = cls.expand_short_form(value)
        if not isinstance(value, dict):
            return value
        annotations = {field.alias or name: field.annotation for name, field in cls.model_fields.items()}
        resolved_items = {}
        for key, item in value.items():
            if key in annotations:
                takes_boolean = accepts_boolean(annotations[key])
            elif cls.model_config["extra"] == "forbid":
                raise ValueError(f"unknown key {key!r}. {format_suggestion(str(key), list(annotations))}")
            else:
                takes_boolean = key not in cls.extra_text_keys
            resolved_items[key] = resolve_boolean_words(item) if takes_boolean else item
        return resolved_items
