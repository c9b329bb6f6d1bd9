"""Conversion of the containers that hold rows in memory to a DataFrame, with no value changed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.errors import InputError

SEQUENCE_TYPES = (list, tuple, np.ndarray)


def is_data_frame(data: object) -> bool:
    """Return whether `data` is a table of pandas, polars, Arrow or another library with Arrow's stream interface."""
    return hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series)


def convert_to_frame(data: Any, source_name: str) -> pd.DataFrame:
    """Return `data` as a DataFrame, whose columns keep their Arrow types or their Python objects.

    Parameters
    ----------
    data : object
        A table for which `is_data_frame` holds, one row as a Series or a mapping, a mapping of names to columns, a
        list of rows, or an array.
    source_name : str
        The name of the source in messages.
    """
    if isinstance(data, pd.DataFrame):
        return data
    if is_data_frame(data):
        return pa.table(data).to_pandas(types_mapper=pd.ArrowDtype)
    if isinstance(data, pd.Series):
        return pd.DataFrame([data.tolist()], index=[data.name or 0], columns=data.index, dtype=object)
    if isinstance(data, Mapping):
        return _convert_mapping(data, source_name)
    if isinstance(data, np.ndarray):
        return pd.DataFrame(data)
    if isinstance(data, list | tuple):
        if has_records(data) and not all(isinstance(row, Mapping) for row in data):
            raise InputError(f"{source_name} mixes records with other values. Each row must map names to values.")
        return pd.DataFrame(data, dtype=object)
    raise InputError(
        f"{source_name} must be a pandas, polars or Arrow table, or a row as a dict or a Series, "
        f"not a {get_qualified_type_name(data)}."
    )


def convert_to_tables(data: Any, source_name: str) -> pd.DataFrame | dict[str, pd.DataFrame]:
    """Convert a mapping of names to tables to a dict of DataFrames, and any other `data` as `convert_to_frame` does."""
    if not isinstance(data, Mapping) or not any(map(_is_table, data.values())):
        return convert_to_frame(data, source_name)
    tables = {name: value for name, value in data.items() if value is not None}
    # Otherwise it is one row with nested tables, or a mapping of columns.
    if not all(_is_table(value) or isinstance(value, Mapping) or is_empty_list(value) for value in tables.values()):
        return convert_to_frame(data, source_name)
    return {str(name): convert_to_frame(table, f"The table {name!r}") for name, table in tables.items()}


def is_empty_list(value: object) -> bool:
    """Return whether `value` is a list, a tuple or an array without items."""
    return isinstance(value, SEQUENCE_TYPES) and not len(value)


def has_records(value: object) -> bool:
    """Return whether `value` is a data frame, or a list of which an item is a mapping."""
    if isinstance(value, SEQUENCE_TYPES):
        return any(isinstance(item, Mapping) for item in value)
    return is_data_frame(value)


def _is_table(value: object) -> bool:
    if isinstance(value, Mapping):
        return bool(value) and all(isinstance(column, SEQUENCE_TYPES) for column in value.values())
    return has_records(value)


def get_qualified_type_name(value: object) -> str:
    """Return the name of a value's type after that of its package, such as `polars.LazyFrame`."""
    package, _, _ = type(value).__module__.partition(".")
    return f"{package}.{type(value).__name__}".removeprefix("builtins.")


def _convert_mapping(data: Mapping[Any, Any], source_name: str) -> pd.DataFrame:
    """Read the mapping as one row if any value is a scalar, and otherwise as columns."""
    if not all(map(pd.api.types.is_list_like, data.values())):
        return pd.DataFrame([dict(data)], dtype=object)
    lengths = sorted({len(values) for values in data.values()})
    if len(lengths) > 1:
        raise InputError(f"{source_name} has columns of different lengths, from {lengths[0]} to {lengths[-1]}.")
    return pd.DataFrame({name: pd.Series(values, dtype=object) for name, values in data.items()})
