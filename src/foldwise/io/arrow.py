"""Conversion of a DataFrame to Arrow, whose types are the common form of every typed source.

The result has few types: boolean, integer, float64, string, timestamp, duration, list of strings, dictionary, null,
and a union of those for a column of mixed Python objects. Converting it again changes nothing, so a frame that is
stored for training is read as it is in prediction.
"""

import ast
import datetime
import decimal
import re
from collections.abc import Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pandas.core.arrays.arrow.extension_types  # registers periods and intervals, or Arrow reads them as integers
import pyarrow as pa

from foldwise.io.values import LIST_TYPES, Percent, format_value
from foldwise.utils.frames import ColumnArray, get_array, list_column_arrays

NAME_LEVEL_SEPARATOR = "_"
# The name of the union member that holds `Percent` values.
PERCENT_FIELD_NAME = "percent"

# How Parquet and JSON records store a column name with several levels: ('amount', 'mean').
_TUPLE_NAME_PATTERN = re.compile(r"\((?:'[^'\\]*'|\d+)(?:, (?:'[^'\\]*'|\d+))+\)")
_INT64_LIMITS = np.iinfo(np.int64)
# Arrow converts a column of only these types without help, unless an integer is too long.
_PLAIN_TYPE_SETS = ({bool}, {int}, {float}, {int, float})
# The union member of each type, with subclasses before their bases.
_MEMBER_NAMES: tuple[tuple[Any, str], ...] = (
    (Percent, PERCENT_FIELD_NAME),
    (bool, "boolean"),
    (int | float, "number"),
    (datetime.datetime, "timestamp"),
    (datetime.timedelta, "duration"),
    (list, "list"),
    (str, "string"),
)


def format_column_name(name: object) -> str:
    """Return a column name as text. The levels of a name such as `("amount", "mean")` give `amount_mean`."""
    if isinstance(name, str) and _TUPLE_NAME_PATTERN.fullmatch(name):
        name = ast.literal_eval(name)
    if isinstance(name, tuple | list):
        return NAME_LEVEL_SEPARATOR.join(filter(None, map(format_value, name)))
    return format_value(name)


def convert_to_arrow_table(frame: pd.DataFrame) -> pa.Table:
    """Convert a DataFrame. Named index levels become the first columns, and an unnamed index is dropped."""
    index_columns = [
        (name, get_array(pd.Series(frame.index.get_level_values(level))))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    columns = [*index_columns, *zip(frame.columns.tolist(), list_column_arrays(frame), strict=True)]
    arrays = [_convert_column(values) for _, values in columns]
    return pa.table(arrays, names=[format_column_name(name) for name, _ in columns])


def convert_series(values: pd.Series) -> pa.Array:
    """Convert a column of any dtype to one of the common types."""
    return _convert_column(get_array(values))


def _convert_column(values: ColumnArray) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        return convert_series(pd.Series(values).sparse.to_dense())
    if isinstance(values, pd.Categorical):
        categories = convert_series(pd.Series(values.categories))
        return _create_dictionary(pa.array(values.codes, mask=values.codes < 0), categories, is_ordered=values.ordered)
    if values.dtype == object and pd.api.types.infer_dtype(values) == "string":
        return _convert_array(pa.array(values, pa.large_string(), mask=pd.isna(values)))
    if (
        values.dtype == object
        or values.dtype.kind == "c"
        or isinstance(values.dtype, pd.IntervalDtype | pd.PeriodDtype)
    ):
        return _convert_objects(values.tolist())
    return _convert_array(pa.array(values, from_pandas=True))


def _convert_array(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    data_type = array.type
    if pa.types.is_dictionary(data_type):
        return _create_dictionary(array.indices, _convert_array(array.dictionary), is_ordered=data_type.ordered)
    if isinstance(data_type, pa.ExtensionType):
        return convert_series(array.to_pandas())
    if pa.types.is_floating(data_type):
        # A direct cast would turn a float32's 0.1 into 0.10000000149.
        return array if data_type == pa.float64() else array.cast(pa.string()).cast(pa.float64())
    if pa.types.is_date(data_type):
        return array.cast(pa.timestamp("us"))
    if data_type in (pa.string(), pa.large_string(), pa.string_view()):
        return array.cast(pa.large_string())
    kept_types = (pa.types.is_integer, pa.types.is_boolean, pa.types.is_timestamp, pa.types.is_duration)
    if any(has_type(data_type) for has_type in kept_types):
        return array
    return _convert_objects(list_values(array))


def _create_dictionary(indices: pa.Array, categories: pa.Array, *, is_ordered: bool) -> pa.Array:
    """Create a categorical array. Dates and durations are decoded, since later rows have others."""
    if pa.types.is_temporal(categories.type) or not len(categories):
        return categories.take(indices)
    if pa.types.is_nested(categories.type):
        categories = pa.array(map(format_value, list_values(categories)), pa.large_string())
    return pa.DictionaryArray.from_arrays(indices.cast(pa.int32()), categories, ordered=is_ordered)


def list_values(array: pa.Array) -> list[Any]:
    """Return the values of an array as Python objects."""
    values: list[Any] = array.to_pylist()
    if not pa.types.is_union(array.type):
        return values
    is_percent = np.array([member.name == PERCENT_FIELD_NAME for member in array.type])[array.type_codes]
    return [Percent(value) if flag else value for value, flag in zip(values, is_percent, strict=True)]


def _convert_object(value: Any) -> Any:
    """Return None for a missing value, and otherwise a value of one of the types in `_MEMBER_NAMES`."""
    if isinstance(value, LIST_TYPES):
        items = [format_value(item) for item in value]
        return sorted(items) if isinstance(value, set | frozenset) else items
    if pd.isna(value) is True:
        return None
    match value:
        case str() | Percent() | bool() | float() | datetime.datetime() | datetime.timedelta():
            return value
        case int():
            return value if _INT64_LIMITS.min <= value <= _INT64_LIMITS.max else str(value)
        case decimal.Decimal():
            return _convert_object(int(value)) if value.is_finite() and value == int(value) else float(value)
        case np.timedelta64():
            return pd.Timedelta(value)
        case np.datetime64() | datetime.date():
            return pd.Timestamp(value)
        case {"left": int() | float() as left, "right": int() | float() as right, "closed": "left" | "right"}:
            return str(pd.Interval(*sorted([left, right]), value["closed"]))  # as `to_json` writes a bin of `pd.cut`
        case np.floating():
            return float(str(value))
        case np.integer() | np.bool_():
            return _convert_object(value.item())
    return format_value(value)


def _get_member_name(value: Any) -> str:
    return next((name for value_type, name in _MEMBER_NAMES if isinstance(value, value_type)), "null")


def _convert_objects(objects: Sequence[Any]) -> pa.Array:
    """Convert Python objects to the type that they share, or else to a union with a member per type."""
    if set(map(type, objects)) - {NoneType} in _PLAIN_TYPE_SETS:
        with suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(objects, from_pandas=True)
    values = [_convert_object(value) for value in objects]
    type_codes, member_names = pd.factorize(np.array([_get_member_name(value) for value in values], dtype=object))
    if PERCENT_FIELD_NAME not in member_names and len(set(member_names) - {"null"}) <= 1:
        return _convert_uniform_values(values)
    members = [
        _convert_uniform_values([values[index] for index in np.flatnonzero(type_codes == code)])
        for code in range(len(member_names))
    ]
    offsets = pd.Series(type_codes).groupby(type_codes).cumcount()
    return pa.UnionArray.from_dense(
        pa.array(type_codes, pa.int8()), pa.array(offsets, pa.int32()), members, field_names=list(member_names)
    )


def _convert_uniform_values(values: Sequence[Any]) -> pa.Array:
    """Convert values of one union member. They become text if no Arrow type holds them all unchanged."""
    time_zones = {value.tzinfo for value in values if isinstance(value, datetime.datetime)}
    if len(time_zones) <= 1:
        with suppress(pa.ArrowInvalid):  # fractions among integers that a float would round
            array = pa.array(values)
            return array.cast(pa.large_string()) if array.type == pa.string() else array
    return pa.array([None if value is None else format_value(value) for value in values], pa.large_string())
