"""Reading a user's DataFrame, and returning it with the imputed values."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from foldwise.completion.arrow_tables import fill_arrow_table
from foldwise.completion.columns import ColumnFill
from foldwise.completion.indicators import create_indicator, name_indicators
from foldwise.completion.series import fill_series
from foldwise.errors import InputError
from foldwise.io.arrow import format_column_name
from foldwise.io.containers import convert_to_frame, get_qualified_type_name, is_data_frame
from foldwise.io.frames import read_frame
from foldwise.io.table import Table, resolve_column_names
from foldwise.utils.text import reserve_unique_name

FRAME_NAME = "The frame"


def fill_frame(frame: pd.DataFrame, fills: Sequence[ColumnFill], *, indicators: bool) -> pd.DataFrame:
    """Return a copy of `frame` with the imputed values, and optionally an indicator for each filled column."""
    filled_frame = frame.copy(deep=False)
    for fill in fills:
        column_index = fill.column.source_index
        filled_frame.isetitem(column_index, fill_series(frame.iloc[:, column_index], fill))
    if indicators:
        names = name_indicators(fills, frame.columns)
        # pandas warns when many columns are appended one by one.
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            for name, fill in zip(names, fills, strict=True):
                filled_frame[name] = create_indicator(fill, len(frame))
    return filled_frame


@dataclass(frozen=True)
class FrameSource:
    """A pandas, polars or Arrow table, and the `Table` that it is read as."""

    data: Any
    table: Table

    @classmethod
    def from_data(cls, data: Any, expected_columns: Collection[str]) -> Self:
        """Read `data`. Of the levels of its index, only those in `expected_columns` count as columns."""
        if not is_data_frame(data):
            raise InputError(f"frame must be a pandas, polars or Arrow table, not a {get_qualified_type_name(data)}.")
        frame = convert_to_frame(data, FRAME_NAME)
        used_names: set[str] = set()
        names = resolve_column_names([format_column_name(name) for name in frame.columns], expected_columns)
        unique_names = [reserve_unique_name(name, used_names) if name else name for name in names]
        level_names = [name if name in expected_columns else None for name in frame.index.names]
        named_frame = frame.set_axis(unique_names, axis=1).set_axis(frame.index.set_names(level_names))
        return cls(data, read_frame(named_frame, FRAME_NAME, expected_columns))

    def apply_fills(self, fills: Sequence[ColumnFill], *, indicators: bool) -> Any:
        """Return the imputed table, as the type that `data` has."""
        if isinstance(self.data, pd.DataFrame):
            return fill_frame(self.data, fills, indicators=indicators)
        table = fill_arrow_table(pa.table(self.data), fills, indicators=indicators)
        is_polars = get_qualified_type_name(self.data) == "polars.DataFrame"
        return type(self.data)(table) if is_polars else table
