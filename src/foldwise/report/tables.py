"""Formatting of data frames as HTML tables."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.comparison.contributions import UNCALIBRATED_SUFFIX
from foldwise.report.blocks import TableCell, TableColumn
from foldwise.report.glossary import STATISTIC_SUFFIXES, get_heading, get_value_label
from foldwise.utils.formatting import NO_DECIMALS_RANGE, THREE_DECIMALS_RANGE, format_number

P_VALUE_COLUMNS = ("p", "p_holm")
MIN_DISPLAYED_P_VALUE = 0.001
# To reproduce a linear model by hand, a reader needs the digits of an odds ratio such as 1.00002.
HIGH_PRECISION_COLUMNS = ("odds_ratio", "lowest", "highest")
# A larger odds ratio comes from a separated class, or from a unit far from the data. Only the file has its digits.
MAX_DISPLAYED_ODDS_RATIO = 1_000_000
ENUMERATED_COLUMNS = ("standing", "outcome")
# Besides the losses, the columns whose lowest value is the best or the first.
ASCENDING_COLUMNS = {"rank", "decile", "threshold", "fold", "behind_the_top", "seconds", "error", *P_VALUE_COLUMNS}
ASCENDING_COLUMNS |= {"number_error", "category_error", "relative_error", "relation_error", "distribution_distance"}
ASCENDING_COLUMNS |= {"mean_error", "how_often", "false_alarms", "false_alarm_rate", "missed"}


def format_rows(frame: pd.DataFrame) -> list[list[TableCell]]:
    """Format every value of `frame`, row by row."""
    column_names = list(map(str, frame.columns))
    count_columns = [_is_whole_numbered(values) for _, values in frame.items()]
    small_columns = [_is_small_scale(values) for _, values in frame.items()]
    rows = []
    for values in frame.itertuples(index=False):
        row = [
            int(value) if is_count and not pd.isna(value) else value
            for value, is_count in zip(values, count_columns, strict=True)
        ]
        is_small_row = _is_small_scale(row)
        cells = [
            format_cell(value, column_name, is_small_scale=is_small_row or is_small_column)
            for value, column_name, is_small_column in zip(row, column_names, small_columns, strict=True)
        ]
        rows.append(cells)
    return rows


def _is_whole_numbered(values: pd.Series) -> bool:
    """Return whether `values` are counts that are stored as floats, as they are beside a missing value."""
    if values.dtype.kind != "f":
        return False
    magnitudes = values.dropna().abs()
    return bool(1 < magnitudes.max() < NO_DECIMALS_RANGE[1] and (magnitudes % 1 == 0).all())


def _is_small_scale(values: Iterable[Any]) -> bool:
    min_magnitude, _ = THREE_DECIMALS_RANGE
    return not any(isinstance(value, float) and abs(value) >= min_magnitude for value in values)


def format_cell(value: Any, column_name: str, *, is_small_scale: bool = False) -> TableCell:
    """Format one value. The precision of a number depends on `column_name`.

    A small number has three decimals, so that decimal points are aligned, unless `is_small_scale` says that its whole
    row or column would then lose its digits.
    """
    if isinstance(value, bool | np.bool_):
        return TableCell("yes" if value else "no")
    if isinstance(value, str):
        return TableCell(get_value_label(value) if column_name in ENUMERATED_COLUMNS else value)
    if pd.isna(value):
        return TableCell("")
    return TableCell(_format_numeric_value(value, column_name, is_small_scale), sort_value=float(value))


def _format_numeric_value(value: float, column_name: str, is_small_scale: bool) -> str:
    if column_name in P_VALUE_COLUMNS and value < MIN_DISPLAYED_P_VALUE:
        return f"< {MIN_DISPLAYED_P_VALUE}"
    if column_name in HIGH_PRECISION_COLUMNS:
        return _format_odds_ratio(value)
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if abs(value) < 1 and not is_small_scale:
        return f"{value:.3f}"
    return format_number(value)


def _format_odds_ratio(value: float) -> str:
    if value >= MAX_DISPLAYED_ODDS_RATIO:
        return f"> {MAX_DISPLAYED_ODDS_RATIO:,}"
    if value <= 1 / MAX_DISPLAYED_ODDS_RATIO:
        return f"< {1 / MAX_DISPLAYED_ODDS_RATIO:f}"
    return np.format_float_positional(value, precision=6, fractional=False, trim="-")


def build_columns(
    frame: pd.DataFrame,
    rows: list[list[TableCell]],
    *,
    raw_headings: bool,
    headings: Mapping[str, str],
    loss_names: Collection[str] = (),
) -> list[TableColumn]:
    """Describe the columns of `frame`, given its formatted `rows`.

    `loss_names` are the metrics for which lower is better. See `Page.add_table` for the other parameters.
    """
    columns: list[TableColumn] = []
    for index, (column_name, values) in enumerate(frame.items()):
        name = str(column_name)
        default_heading = name if raw_headings else get_heading(name)
        is_numeric = any(row[index].sort_value is not None for row in rows)
        _, _, suffix = name.rpartition("_")
        if not is_numeric:
            sorts_descending = values.dtype == bool
        elif columns and suffix in STATISTIC_SUFFIXES:  # A confidence bound is sorted as its estimate is.
            sorts_descending = suffix != "sd" and columns[-1].sorts_descending
        else:
            sorts_descending = (
                name not in ASCENDING_COLUMNS and name.removesuffix(UNCALIBRATED_SUFFIX) not in loss_names
            )
        columns.append(TableColumn(headings.get(name, default_heading), is_numeric, sorts_descending))
    return columns
