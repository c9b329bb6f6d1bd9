"""The raw columns that an imputer's parameters ask for. `foldwise.data.raw_columns` explains raw columns.

The parameters are not validated here, but when the imputer is constructed.
"""

from typing import Any

from foldwise.config.base import ConfigSection
from foldwise.config.components import ComponentConfig


class RawColumnRequest(ConfigSection):
    """The raw columns that one or more imputers read."""

    names: list[str] = []
    """The columns that their parameters name."""
    includes_panel: bool = False
    """Whether they also read the study's group and time, as far as it has them."""


def _list_names(value: Any) -> list[str]:
    if value is None:
        return []
    return list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]


def request_no_columns(imputer: ComponentConfig) -> RawColumnRequest:
    """Return the request of an imputer that reads only the features."""
    return RawColumnRequest()


def request_panel_columns(imputer: ComponentConfig) -> RawColumnRequest:
    """Return the request of an imputer with the parameters `group_by` and `time_by`."""
    names = [*_list_names(imputer.raw_params.get(parameter_name)) for parameter_name in ("group_by", "time_by")]
    return RawColumnRequest(names=names, includes_panel=len(names) < 2)


def request_within_columns(imputer: ComponentConfig) -> RawColumnRequest:
    """Return the request of `per_column`."""
    columns = imputer.raw_params.get("columns")
    strategies = columns.values() if isinstance(columns, dict) else []
    names = [*_list_names(strategy.get("within")) for strategy in strategies if isinstance(strategy, dict)]
    return RawColumnRequest(names=names, includes_panel=bool(names))


def request_custom_columns(imputer: ComponentConfig) -> RawColumnRequest:
    """Return the request of a custom imputer, whose option `raw_columns` is a boolean or a list of names."""
    option = imputer.params.get("raw_columns")
    if isinstance(option, bool):
        return RawColumnRequest(includes_panel=option)
    return RawColumnRequest(names=_list_names(imputer.raw_params.get("raw_columns")))
