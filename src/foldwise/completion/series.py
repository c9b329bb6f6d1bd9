"""Putting imputed values into a pandas column, in its dtype."""

import datetime
import decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.completion.columns import ColumnFill, ParsedColumn
from foldwise.completion.precision import count_decimals
from foldwise.completion.texts import format_fill
from foldwise.io.dates import SECONDS_PER_DAY, SECONDS_PER_HOUR
from foldwise.io.parsing import BOOLEAN_LABELS
from foldwise.io.values import Percent

MICROSECONDS_PER_SECOND = 10**6
# The number of observed values whose most frequent type the imputed values of an object column get.
TYPE_SAMPLE_SIZE = 100
_EXAMPLES_BY_KIND = {"M": pd.Timestamp(0), "m": pd.Timedelta(0), "i": 0, "u": 0, "f": 0.0}


def fill_series(series: pd.Series, fill: ColumnFill) -> pd.Series:
    """Return a copy of `series` with the imputed values.

    The dtype is kept, unless it cannot hold a category that only the training rows have.
    """
    if isinstance(series.dtype, pd.SparseDtype):
        return fill_series(series.sparse.to_dense(), fill).astype(series.dtype)
    values = _convert_values(series, fill) if fill.column.schema.is_numeric else _convert_labels(series, fill)
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.cat.add_categories(values[~values.isin(series.cat.categories)].unique().tolist())
        values = values.astype(series.dtype)
    elif values.dtype != series.dtype:
        series = series.astype(object)
    source_indices = np.arange(len(series))
    source_indices[fill.row_indices] = len(series) + np.arange(len(values))
    filled = pd.concat([series, values], ignore_index=True).astype(series.dtype).take(source_indices)
    return filled.set_axis(series.index).rename(series.name)


def _convert_labels(series: pd.Series, fill: ColumnFill) -> pd.Series:
    """Copy each category from a row that has it. Any other label is converted to the type of the column."""
    rows = fill.column.find_category_rows(fill.values)
    values = series.take(rows)
    if (rows >= 0).all():
        return values
    example = _get_example(series, fill.column)
    objects = [
        value if row >= 0 else _convert_label(label, example)
        for value, row, label in zip(values.tolist(), rows, fill.values, strict=True)
    ]
    new_values = pd.Series(objects, dtype=object)
    has_texts = any(isinstance(value, str) for value in objects)
    is_retyped = (has_texts and not isinstance(example, str)) or (isinstance(example, bool) and series.dtype == float)
    if isinstance(series.dtype, pd.CategoricalDtype) or is_retyped:
        return new_values
    return new_values.astype(series.dtype)


def _convert_label(label: str, example: Any) -> Any:
    if isinstance(example, bool) and label.lower() in BOOLEAN_LABELS:
        return BOOLEAN_LABELS[label.lower()] == "yes"
    is_number = label.lstrip("-").replace(".", "", 1).isdecimal()
    return type(example)(float(label)) if is_number and isinstance(example, int | float) else label


def _get_example(series: pd.Series, column: ParsedColumn) -> Any:
    """Return a Python value of the type that the imputed values get."""
    observed_values = series.take(column.observed_indices[:TYPE_SAMPLE_SIZE]).tolist()
    if not observed_values:
        if series.dtype == object and column.schema.type == "number":
            return 0.0
        is_boolean = series.dtype.kind == "b" or _has_boolean_labels(series, column)
        return True if is_boolean else _EXAMPLES_BY_KIND.get(series.dtype.kind, "")
    types = pd.Series([type(value) for value in observed_values])
    example = observed_values[int(types.map(types.value_counts()).argmax())]
    return example.item() if isinstance(example, np.number | np.bool_) else example


def _has_boolean_labels(series: pd.Series, column: ParsedColumn) -> bool:
    """Return whether an empty column, whose dtype says nothing, had the labels true and false in training."""
    if column.schema.is_numeric or series.dtype not in (object, float):
        return False
    return {str(label).lower() for label in column.training_values.dropna().unique()} <= {"true", "false"}


def _convert_values(series: pd.Series, fill: ColumnFill) -> pd.Series:
    """Convert numbers, days or hours. A dtype with a fixed set of values gets the closest observed one."""
    column = fill.column
    has_fixed_values = isinstance(series.dtype, pd.CategoricalDtype | pd.PeriodDtype) or _is_dictionary(series.dtype)
    values = None if has_fixed_values else _create_values(fill, _get_example(series, column), series.dtype)
    if values is None and len(column.observed_indices):
        return series.take(column.find_nearest_rows(fill.values))
    if values is None:
        return pd.Series(fill.values if column.schema.type == "number" else format_fill(fill), dtype=object)
    if not len(column.observed_indices) and series.dtype.kind == "f" and values.dtype.kind != "f":
        return values  # pandas gives a column without any value the dtype float64.
    return values.astype(series.dtype)


def _is_dictionary(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype)


def _create_values(fill: ColumnFill, example: Any, dtype: Any) -> pd.Series | None:
    """Return the imputed values in the type of `example`, or None if that is not a known type."""
    is_date = fill.column.schema.type == "date"
    match example:
        case str():
            return pd.Series(format_fill(fill), dtype=object)
        case datetime.datetime():
            return _create_timestamps(fill, example.tzinfo, dtype)
        case datetime.date():
            return _create_timestamps(fill, None, dtype).dt.date
        case datetime.time():
            return (pd.Timestamp(0) + _create_durations(fill.values * SECONDS_PER_HOUR)).dt.time
        case datetime.timedelta():
            return _create_durations(fill.values * SECONDS_PER_HOUR)
        case int() | float() if is_date and len(fill.column.observed_indices):
            return pd.Series(format_fill(fill)).astype(float)
        case int() | float() if is_date:
            return _create_timestamps(fill, None, dtype)
        case decimal.Decimal():
            decimal_count = max(-int(example.as_tuple().exponent), count_decimals(fill.column))
            if isinstance(dtype, pd.ArrowDtype):
                decimal_count = dtype.pyarrow_dtype.scale
            return pd.Series([decimal.Decimal(f"{number:.{decimal_count}f}") for number in fill.values], dtype=object)
        case Percent():
            return pd.Series(list(map(Percent, fill.values.round(count_decimals(fill.column)))), dtype=object)
        case int() | float():
            return _create_numbers(fill, example, dtype)
    return None


def _create_numbers(fill: ColumnFill, example: float, dtype: Any) -> pd.Series:
    numbers = fill.values * _get_unit_factor(fill.column)
    if dtype.kind in "iu":
        limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
        return pd.Series(np.rint(numbers).clip(limits.min, limits.max))
    if dtype.kind == "O" and isinstance(example, int) and (numbers % 1 == 0).all():
        return pd.Series(list(map(int, numbers)), dtype=object)
    return pd.Series(numbers)


def _get_unit_factor(column: ParsedColumn) -> float:
    """Return the stored numbers' ratio to the parsed ones. New rows may store fractions where training had percent."""
    if column.table.is_text(column.name) or not column.schema.unit:
        return 1.0
    parsed_values = column.values.to_numpy()
    nonzero_indices = np.flatnonzero(np.abs(parsed_values) > 0)
    if not len(nonzero_indices):
        return 1.0
    return float(column.table.frame[column.name].iloc[nonzero_indices[0]] / parsed_values[nonzero_indices[0]])


def _create_durations(seconds: np.ndarray) -> pd.Series:
    """Return durations at the coarsest of the resolutions second and microsecond that `seconds` need."""
    is_whole = np.allclose(seconds, np.rint(seconds), rtol=0, atol=1e-4)
    microseconds = np.rint((np.rint(seconds) if is_whole else seconds) * MICROSECONDS_PER_SECOND)
    return pd.Series(microseconds.astype(np.int64).view("timedelta64[us]"))


def _create_timestamps(fill: ColumnFill, time_zone: datetime.tzinfo | None, dtype: Any) -> pd.Series:
    """Convert local times of the schema's zone. A time that daylight saving skips is moved forward."""
    timestamps = pd.Timestamp(0).as_unit("us") + _create_durations(fill.values * SECONDS_PER_DAY)
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_timestamp(dtype.pyarrow_dtype):
        timestamps = timestamps.dt.round(dtype.pyarrow_dtype.unit)
    if time_zone is None:
        return timestamps
    schema_zone = fill.column.schema.time_zone
    local_zone = schema_zone.name if schema_zone and schema_zone.name != str(time_zone) else time_zone
    is_summer_time = np.zeros(len(timestamps), bool)
    local_times = timestamps.dt.tz_localize(local_zone, ambiguous=is_summer_time, nonexistent="shift_forward")
    return local_times.dt.tz_convert(time_zone)
