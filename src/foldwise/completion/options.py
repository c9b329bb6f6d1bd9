"""The options that `foldwise impute` and `foldwise.impute` share."""

from collections.abc import Mapping

from pydantic import Field, NonNegativeInt, ValidationError

from foldwise.config.base import ConfigSection, Text, TextList
from foldwise.config.tables import ColumnConfig
from foldwise.config.validation import format_validation_error
from foldwise.errors import InputError


class ImputationOptions(ConfigSection):
    """How to impute a table. `foldwise.impute` documents the fields."""

    method: Text
    draws: int | None = Field(None, ge=1)
    indicators: bool = False
    group_by: Text | None = None
    time_by: Text | None = None
    missing: TextList = []
    exclude: TextList = []
    columns: dict[Text, ColumnConfig] = {}
    seed: NonNegativeInt = 0

    @property
    def column_names(self) -> list[str]:
        """The names of all columns that the options refer to."""
        return [*self.key_names, *self.exclude, *self.columns]

    @property
    def key_names(self) -> list[str]:
        """The names of the group and time columns that are set."""
        return [name for name in (self.group_by, self.time_by) if name is not None]


def create_options(values: Mapping[str, object], *, prefix: str = "") -> ImputationOptions:
    """Validate the options, or raise an `InputError` in which `prefix` precedes the name of each invalid one."""
    try:
        return ImputationOptions.model_validate(values)
    except ValidationError as error:
        raise InputError(format_validation_error(error, prefix=prefix)) from None
