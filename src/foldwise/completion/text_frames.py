"""A delimited file as a typed DataFrame, for writing it as Parquet or as a workbook."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.completion.columns import ParsedColumn
from foldwise.data.schema.inference import MIN_INEXACT_INTEGER
from foldwise.io.dates import SECONDS_PER_DAY
from foldwise.io.patching import DelimitedDocument

MILLISECONDS_PER_DAY = 1000 * SECONDS_PER_DAY


def convert_to_typed_frame(document: DelimitedDocument, columns: Sequence[ParsedColumn]) -> pd.DataFrame:
    """Return every column of `document`, of which `columns` are those that the reader has kept."""
    typed_columns = {column.source_index: _convert_column(column) for column in columns}
    for index in set(range(len(document.column_names))) - set(typed_columns):
        typed_columns[index] = pd.Series(document.read_column(index), dtype="str")
    names = [name.strip() for name in document.column_names]
    return pd.DataFrame(dict(sorted(typed_columns.items()))).set_axis(names, axis=1)


def _convert_column(column: ParsedColumn) -> pd.Series:
    """Convert numbers and dates. A column stays text if it would lose a unit, a zone, digits or an unparsed value."""
    values = column.values.reset_index(drop=True)
    is_parsed = len(column.observed_indices) + len(column.missing_indices) == len(values)
    if is_parsed and column.schema.type == "date" and not column.schema.time_zone:
        return pd.to_datetime((values * MILLISECONDS_PER_DAY).round(), unit="ms")
    is_plain_number = column.schema.type == "number" and not column.schema.unit
    if is_parsed and is_plain_number and not (values.abs() >= MIN_INEXACT_INTEGER).any():
        return values.astype("Int64") if (values.dropna() % 1 == 0).all() else values
    texts = pd.Series(column.get_texts(np.arange(len(values))), dtype="str")
    texts.iloc[column.missing_indices] = np.nan
    return texts
