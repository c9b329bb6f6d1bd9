"""Putting imputed values into an Arrow table, in its schema."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.completion.columns import ColumnFill
from foldwise.completion.indicators import create_indicator, name_indicators
from foldwise.completion.series import fill_series


def fill_arrow_table(table: pa.Table, fills: Sequence[ColumnFill], *, indicators: bool) -> pa.Table:
    """Like `fill_frame`, for an Arrow table. Its schema is kept, with the metadata of pandas and polars."""
    data_indices = _get_data_indices(table)
    for fill in fills:
        index = data_indices[fill.column.source_index]
        field = table.field(index)
        values = table.column(index).cast(_replace_views(field.type))
        filled = pa.array(fill_series(_convert_to_series(values, field), fill))
        if pa.types.is_dictionary(field.type):
            filled = _encode_like(filled, values)
        if not pa.types.is_null(field.type) and not pa.types.is_floating(field.type):
            filled = filled.cast(values.type)
        table = table.set_column(index, field.with_type(filled.type), filled)
    if indicators:
        for name, fill in zip(name_indicators(fills, table.column_names), fills, strict=True):
            table = table.append_column(name, pa.array(create_indicator(fill, len(table))))
    return table


def _get_data_indices(table: pa.Table) -> list[int]:
    """Return the indices of the columns that are not a stored index of pandas."""
    index_names = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return [index for index, name in enumerate(table.column_names) if name not in index_names]


def _replace_views(data_type: pa.DataType) -> pa.DataType:
    """Replace the string views of polars, for which Arrow lacks most functions."""
    if pa.types.is_dictionary(data_type):
        return pa.dictionary(data_type.index_type, _replace_views(data_type.value_type), data_type.ordered)
    return pa.large_string() if pa.types.is_string_view(data_type) else data_type


def _convert_to_series(values: pa.ChunkedArray, field: pa.Field) -> pd.Series:
    if pa.types.is_null(field.type):
        return pd.Series(values.to_pylist(), dtype=object)
    if isinstance(field.type, pa.ExtensionType):
        return values.to_pandas()
    if pa.types.is_dictionary(field.type):
        values = values.cast(values.type.value_type)
    return values.to_pandas(types_mapper=pd.ArrowDtype)


def _encode_like(values: pa.Array, encoded: pa.ChunkedArray) -> pa.Array:
    """Encode `values` with the dictionary of `encoded`, to which any new category is appended."""
    categories = encoded.combine_chunks().dictionary
    dictionary = pa.chunked_array([categories, *pa.chunked_array(values).chunks]).drop_null().unique()
    indices = pc.index_in(pa.chunked_array(values).combine_chunks(), dictionary)
    return pa.DictionaryArray.from_arrays(indices, dictionary, ordered=encoded.type.ordered)
