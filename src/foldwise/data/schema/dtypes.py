"""Conversion between parsed values and the dtypes that the pipelines take."""

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.flags import convert_flag
from foldwise.io.dates import convert_days_to_dates, convert_to_days
from foldwise.utils.frames import ColumnArray, assign_columns, get_column_array


def convert_to_model_dtype(column: ColumnSchema, values: pd.Series) -> pd.Series:
    """Convert parsed values to the dtype by which the pipeline steps recognize the column type."""
    return pd.Series(_convert_array(column, values.array), index=values.index, name=values.name)


def get_model_array(column: ColumnSchema, frame: pd.DataFrame) -> ColumnArray:
    """Return the values of `convert_to_model_dtype` for a column of `frame`, which may share them."""
    return _convert_array(column, get_column_array(frame, column.name))


def _convert_array(column: ColumnSchema, values: ColumnArray) -> ColumnArray:
    if column.flag_digest:
        return convert_flag(column, pd.Series(values)).array
    if column.type == "date":
        return convert_days_to_dates(np.asarray(values)).array
    if column.type == "ordered":
        # Unseen categories are appended so that they can be reported. The encoder treats them as missing values.
        categorical: pd.Categorical = values
        categories = dict.fromkeys([*column.categories.values(), *categorical.categories.tolist()])
        return categorical.set_categories(list(categories), ordered=True)
    return values


def convert_dates_to_days(features: pd.DataFrame) -> pd.DataFrame:
    """Convert the date columns to days since 1970, for statistics that take only numbers and categories."""
    dates = features.select_dtypes("datetime")
    return assign_columns(features, {str(name): convert_to_days(values) for name, values in dates.items()})
