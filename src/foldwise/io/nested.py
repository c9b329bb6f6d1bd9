"""Reading a table whose rows are nested in a column of another table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.containers import SEQUENCE_TYPES, convert_to_frame, has_records, is_data_frame


def has_nested_rows(values: pd.Series) -> bool:
    """Return whether any of `values` is a record, a list of records or a data frame."""
    return any(isinstance(value, Mapping) or has_records(value) for value in values.tolist())


def unnest_rows(values: pd.Series, source_name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Concatenate the rows that are nested in a column.

    Parameters
    ----------
    values : Series of shape (n_parents,)
        Each is a list of records, one record, a data frame, or None for no rows. NaN marks a parent without the field.
    source_name : str
        The name of the parent table in messages.

    Returns
    -------
    frame : DataFrame of shape (n_rows, n_columns)
        The nested rows, as Python objects.
    parent_indices : ndarray of shape (n_rows,)
        The index in `values` of each.
    """
    records_by_parent = [
        _list_records(value, f"{source_name}, row {row_number}", str(values.name))
        for row_number, value in enumerate(values.tolist(), start=1)
    ]
    frame = pd.DataFrame([*records for records in records_by_parent], dtype=object)
    record_counts = np.array([len(records) for records in records_by_parent], dtype=int)
    return frame, np.arange(len(values)).repeat(record_counts)


def _list_records(value: Any, location: str, table_name: str) -> list[Mapping[Any, Any]]:
    if value is None or value is pd.NA:
        return []
    if isinstance(value, Mapping):
        return [value]
    if is_data_frame(value):
        return list(convert_to_frame(value, location).to_dict("records"))
    if isinstance(value, SEQUENCE_TYPES) and all(isinstance(record, Mapping) for record in value):
        return list(value)
    if pd.isna(value) is True:
        raise InputError(f"{location} lacks the table {table_name!r}. Pass an empty list if it has no rows there.")
    raise InputError(f"{location}: {table_name!r} must be a record or a list of records, not {value!r:.60}.")
