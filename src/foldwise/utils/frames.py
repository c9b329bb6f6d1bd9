"""DataFrame operations that work with any column names, and access to columns without a Series."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

# A column as a DataFrame stores it.
type ColumnArray = np.ndarray | ExtensionArray


def get_column_array(frame: pd.DataFrame, column_name: Hashable) -> ColumnArray:
    """Return the values of the one column named `column_name`. They are shared with `frame`, so do not modify them.

    `frame[column_name]` would create a Series, which takes longer than most operations on a small batch.
    """
    return frame._get_column_array(frame.columns.get_loc(column_name))


def list_column_arrays(frame: pd.DataFrame) -> list[ColumnArray]:
    """Return the values of every column, in order, as `get_column_array` does."""
    return [frame._get_column_array(index) for index in range(frame.shape[1])]


def get_array(values: pd.Series | pd.Index) -> ColumnArray:
    """Return the values of a Series or an Index, as `get_column_array` does."""
    array = values.array
    return np.asarray(array) if type(array) is pd.arrays.NumpyExtensionArray else array


def find_matches(values: ColumnArray, candidates: Collection[Any]) -> np.ndarray:
    """Return a mask of the numbers or categorical `values` that are among `candidates`. No missing value is."""
    if not isinstance(values, pd.Categorical):
        return np.isin(values, list(candidates))
    candidate_set = set(candidates)
    # The code -1 of a missing value selects the appended False.
    is_match = np.array([*(category in candidate_set for category in values.categories.tolist()), False])
    return np.asarray(is_match[values.codes])


def convert_to_floats(values: pd.Series | ColumnArray) -> np.ndarray:
    """Return numbers of any dtype as floats, with NaN for a missing value. The result may be `values` itself."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return values.astype(float, copy=False)
    return np.asarray(pd.Series(values).to_numpy(float, na_value=np.nan))


def assign_columns(frame: pd.DataFrame, columns: Mapping[Any, Any] | pd.DataFrame) -> pd.DataFrame:
    """Return a copy of `frame` with `columns` added or replaced.

    This is `frame.assign(**columns)`, which fails on a column named `self`.
    """
    result = frame.copy(deep=False)
    for column_name, values in columns.items():
        result[column_name] = values
    return result


def move_index_to_column(frame: pd.DataFrame, column_name: str) -> pd.DataFrame:
    """Return `frame` with its index as the first column, even if another column is named `column_name`."""
    return frame.reset_index(names=column_name, allow_duplicates=True)
