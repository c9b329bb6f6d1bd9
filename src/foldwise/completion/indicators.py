"""The columns that mark the filled values."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from foldwise.completion.columns import ColumnFill
from foldwise.utils.text import reserve_unique_name

INDICATOR_SUFFIX = " (was missing)"


def name_indicators(fills: Sequence[ColumnFill], used_names: Iterable[Hashable]) -> list[str]:
    """Return the name of the indicator column of each fill."""
    reserved_names = set(used_names)
    return [reserve_unique_name(fill.column.name + INDICATOR_SUFFIX, reserved_names) for fill in fills]


def create_indicator(fill: ColumnFill, row_count: int) -> np.ndarray:
    """Return a boolean array of shape (row_count,) that marks the filled rows."""
    is_filled = np.zeros(row_count, bool)
    is_filled[fill.row_indices] = True
    return is_filled
