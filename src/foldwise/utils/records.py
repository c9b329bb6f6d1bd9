"""The base class of the typed records that are stored as JSON."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from foldwise.utils.files import read_json, write_json


class Record(BaseModel):
    """A typed record whose serialized form is a JSON object.

    A field's `alias` is its stored key, and the constructor accepts either name. Keys are written in field order,
    None as `null` and NaN as `NaN`; use `Field(exclude_if=...)` to omit a key. Unknown keys are ignored on reading.
    """

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True, defer_build=True)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Create a record from its serialized form."""
        return cls.model_validate(dict(values))

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a record from a JSON file."""
        return cls.from_dict(read_json(path))

    def to_dict(self) -> dict[str, Any]:
        """Return the serialized form: built-in values under the stored keys."""
        return self.model_dump()

    def write(self, path: Path) -> None:
        """Write the record to a JSON file atomically."""
        write_json(path, self.to_dict())
