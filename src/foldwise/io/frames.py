"""Conversion of a typed source to a `Table`, by way of Arrow's types."""

from collections.abc import Collection, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.config.tables import ColumnConfig
from foldwise.io.arrow import convert_to_arrow_table, list_values
from foldwise.io.table import Table, build_table, resolve_column_names
from foldwise.io.values import convert_to_text_column, create_text_column, format_value, map_text_to_typed_values
from foldwise.utils.frames import ColumnArray
from foldwise.utils.limits import check_table_size

# Lists with more distinct items, such as embeddings, are not choices among options.
MAX_LIST_ITEM_COUNT = 200

# Values of `dtype.kind`: numbers, dates and durations.
_PRESERVED_KINDS = "iufMm"
# With missing values, 64-bit integers would otherwise become floats and lose digits.
_NULLABLE_INTEGER_DTYPES = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def read_frame(
    frame: pd.DataFrame,
    source_name: str,
    expected_columns: Collection[str] = (),
    *,
    line_numbers: Sequence[int] | None = None,
) -> Table:
    """Convert a DataFrame to a table. Numbers, dates and categories keep their types; text is treated as in a file.

    If the frame has numeric columns, a string column of digits is text on purpose, such as a postal code, and is
    declared as a category. That does not hold in a workbook.

    Parameters
    ----------
    frame : DataFrame
        The data. The named levels of its index count as columns.
    source_name : str
        The name of the source in messages.
    expected_columns : collection of str
        Column names to match regardless of letter case.
    line_numbers : sequence of int, optional
        The row numbers in a workbook; pass them only for one. By default, rows are numbered from 1.
    """
    check_table_size(len(frame), len(frame.columns), source_name)
    arrow_table = convert_to_arrow_table(frame)
    arrays = [column.combine_chunks() for column in arrow_table.columns]
    is_workbook = line_numbers is not None
    digits_are_categories = not is_workbook and any(map(_is_numeric, arrays))
    column_names = resolve_column_names(arrow_table.column_names, expected_columns)
    columns = [_convert_to_column(array) for array in arrays]
    if line_numbers is None:
        line_numbers = range(1, len(frame) + 1)
    table = build_table(source_name, column_names, columns, line_numbers, expected_columns)
    level_count = len(arrays) - len(frame.columns)
    table.column_indices = {name: index - level_count for name, index in table.column_indices.items()}

    for name, array, column in zip(column_names, arrays, columns, strict=True):
        if isinstance(column, pd.Categorical) and not _is_string(array):
            table.typed_values[name] = map_text_to_typed_values(_convert_to_series(array))
        declaration = _get_declaration(array, digits_are_categories=digits_are_categories)
        if declaration is not None:
            table.declared_columns[name] = declaration
        if array.null_count and not is_workbook:
            table.null_columns.add(name)
    return table


def _is_numeric(array: pa.Array) -> bool:
    return bool(pa.types.is_integer(array.type) or pa.types.is_floating(array.type))


def _is_string(array: pa.Array) -> bool:
    return bool(pa.types.is_large_string(array.type))


def _convert_to_column(array: pa.Array) -> ColumnArray:
    """Return the values of `array` as `Table.frame` holds them."""
    if _is_string(array):
        encoded = array.dictionary_encode(null_encoding="encode")
        return create_text_column(encoded.indices.to_numpy(), map(format_value, encoded.dictionary.to_pylist()))
    if pa.types.is_floating(array.type) or (pa.types.is_integer(array.type) and not array.null_count):
        return array.to_numpy(zero_copy_only=False)
    column = _convert_to_series(array)
    return column.array if column.dtype.kind in _PRESERVED_KINDS else convert_to_text_column(column)


def _convert_to_series(array: pa.Array) -> pd.Series:
    if pa.types.is_nested(array.type):
        return pd.Series(list_values(array), dtype=object)
    if pa.types.is_dictionary(array.type):
        return _convert_to_series(array.dictionary_decode()).astype("category")
    return array.to_pandas(types_mapper=_NULLABLE_INTEGER_DTYPES.get if array.null_count else None)


def _get_declaration(array: pa.Array, *, digits_are_categories: bool) -> ColumnConfig | None:
    """Return the categorical type that the source declares for a column, if any."""
    if pa.types.is_dictionary(array.type):
        if array.type.ordered:
            return ColumnConfig(type="ordered", levels=list(map(format_value, array.dictionary.to_pylist())))
        return ColumnConfig(type="category")
    if pa.types.is_list(array.type) and len(pc.unique(array.flatten())) <= MAX_LIST_ITEM_COUNT:
        return ColumnConfig(type="choices")
    if digits_are_categories and _is_string(array) and pc.all(pc.utf8_is_decimal(array)).as_py():
        return ColumnConfig(type="category")
    return None
