"""Conversion between parsed columns and the typed features that the imputers take."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from foldwise.completion.columns import ColumnFill, ParsedColumn
from foldwise.completion.options import ImputationOptions
from foldwise.completion.precision import round_to_resolution
from foldwise.data.raw_columns import RAW_GROUP_COLUMN, RAW_TIME_COLUMN
from foldwise.data.schema.dtypes import convert_to_model_dtype
from foldwise.errors import InputError
from foldwise.io.dates import convert_to_days

# A label such as 2024Q1 or 2024-W07. Those of equal length sort by time.
PERIOD_PATTERN = r"\d{4}[-_ ]?[A-Za-z]\d{1,2}"


def convert_to_feature(column: ParsedColumn, *, is_group: bool = False) -> pd.Series:
    """Return the values of a column in the dtype by which the imputers recognize its type."""
    if column.schema.type == "number" and (is_group or _is_binary(column.values)):
        labels = column.values.astype("category")
        return labels.cat.rename_categories(lambda number: np.format_float_positional(number, trim="-"))
    return convert_to_model_dtype(column.schema, column.values)


def _is_binary(numbers: pd.Series) -> bool:
    return bool(numbers.dropna().isin([0, 1]).all())


def create_raw_columns(columns: Mapping[str, ParsedColumn], options: ImputationOptions) -> dict[str, pd.Series]:
    """Return the raw group and time columns that `options` names."""
    raw_columns = {}
    if options.group_by is not None:
        raw_columns[RAW_GROUP_COLUMN] = columns[options.group_by].values
    if options.time_by is not None:
        raw_columns[RAW_TIME_COLUMN] = _convert_to_times(columns[options.time_by])
    return raw_columns


def _convert_to_times(column: ParsedColumn) -> pd.Series:
    if column.schema.is_numeric or column.schema.type == "ordered":
        return convert_to_model_dtype(column.schema, column.values)
    labels = column.values.cat.categories
    if labels.str.isdecimal().all():
        return column.values.astype(float)
    if labels.str.fullmatch(PERIOD_PATTERN).all() and labels.str.len().nunique() == 1:
        return column.values.cat.reorder_categories(labels.sort_values(), ordered=True)
    raise InputError(
        f"The time column {column.name!r} must hold numbers, dates or ordered categories, not {labels[0]!r}. Set "
        f"`columns: {{{column.name}: {{type: ordered, levels: [...]}}}}`."
    )


def create_fill(column: ParsedColumn, imputed: pd.Series) -> ColumnFill:
    """Return the values of an imputed feature at the missing rows of `column`, where it has any."""
    row_indices = column.missing_indices[imputed.notna().to_numpy()[column.missing_indices]]
    filled = imputed.iloc[row_indices]
    if not column.schema.is_numeric:
        return ColumnFill(column, row_indices, filled.to_numpy(object))
    values = convert_to_days(filled) if column.schema.type == "date" else filled.to_numpy(float)
    return ColumnFill(column, row_indices, round_to_resolution(column, values))
