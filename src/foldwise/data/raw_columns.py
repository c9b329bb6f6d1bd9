"""The raw columns: unencoded copies of columns, such as the group and the time, that travel with the features.

A pipeline receives only X and y, so they are columns of X with reserved names. They are not features. The encoder and
the feature sets pass them on, and the imputer removes them.
"""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from foldwise.errors import InputError
from foldwise.utils.frames import assign_columns

# The study's group and time.
RAW_GROUP_COLUMN = "(raw group)"
RAW_TIME_COLUMN = "(raw time)"
# Marks the copy of a column that an imputer's parameter names.
RAW_PREFIX = "(raw) "


def is_raw_column(name: Hashable) -> bool:
    """Return whether `name` is reserved for a raw column."""
    return name in (RAW_GROUP_COLUMN, RAW_TIME_COLUMN) or str(name).startswith(RAW_PREFIX)


def format_raw_name(name: str) -> str:
    """Return the name of the raw copy of the column `name`. A raw column is its own copy."""
    return name if is_raw_column(name) else RAW_PREFIX + name


def list_raw_columns(X: Any) -> list[str]:
    """Return the names of the raw columns of `X`. An array has none."""
    return list(filter(is_raw_column, X.columns.tolist())) if isinstance(X, pd.DataFrame) else []


def drop_raw_columns(X: Any) -> Any:
    """Return an array or DataFrame `X` without its raw columns."""
    names = list_raw_columns(X)
    return X.drop(columns=names) if names else X


def copy_raw_columns(X: Any, output: Any) -> Any:
    """Return `output`, which has the rows of `X`, followed by the raw columns of `X`."""
    names = list_raw_columns(X)
    return assign_columns(output, {name: X[name].array for name in names}) if names else output


def get_raw_column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return the raw copy of the column `name`, or else that column itself. Raise InputError if there is neither."""
    for candidate in (format_raw_name(name), name):
        if candidate in table:
            return table[candidate].rename(name)
    descriptions = {RAW_GROUP_COLUMN: "the study's group column", RAW_TIME_COLUMN: "the study's time column"}
    raise InputError(f"The rows lack {descriptions.get(name, f'the column {name!r}')}, which the imputer needs.")
