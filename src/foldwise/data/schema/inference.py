"""Inference of a column's schema from the training data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.config.tables import ColumnConfig
from foldwise.data.schema.categories import (
    fit_boolean_categories,
    fit_choice_options,
    fit_nominal_categories,
    fit_ordered_categories,
)
from foldwise.data.schema.columns import HOURS_UNIT, ColumnSchema
from foldwise.data.schema.dates import (
    compute_centered_latest_year,
    detect_day_first,
    exclude_sentinel_dates,
    infer_latest_year,
)
from foldwise.data.schema.null_categories import fit_null_categories
from foldwise.data.schema.numbers import (
    detect_decimal_separator,
    detect_unit,
    find_unique_decimal_separator,
    parse_plain_numbers,
)
from foldwise.data.schema.parsing import get_stored_type, is_stored_duration, parse_column, parse_written_dates
from foldwise.data.schema.serial_dates import are_serial_dates
from foldwise.data.schema.text_column import TextColumn
from foldwise.data.schema.time_zones import TimeZone, infer_time_zone
from foldwise.data.schema.type_detection import (
    are_durations,
    describe_mixed_column,
    detect_column_type,
    detect_null_markers,
)
from foldwise.io.dates import DEFAULT_LATEST_YEAR, HOURS_PER_DAY, convert_compact_dates, is_time_like, parse_hours
from foldwise.io.table import Table
from foldwise.utils.formatting import format_values

# Beyond 15 digits, consecutive integers can round to the same float.
LONG_INTEGER_PATTERN = r"-?\d{16,}"
MIN_INEXACT_INTEGER = 2**53


def infer_column(
    table: Table, name: str, column_config: ColumnConfig, missing_markers: Sequence[str], *, is_key: bool = False
) -> tuple[ColumnSchema, pd.Series]:
    """Infer the schema of a training column, and parse the column.

    Parameters
    ----------
    table : Table
        The training table. Notes on how the column was interpreted are appended to `table.notes`.
    name : str
        The column name.
    column_config : ColumnConfig
        The column's entry in the config, which overrides inference.
    missing_markers : sequence of str
        Texts that denote a missing value in every file.
    is_key : bool, default=False
        Whether the column identifies rows, so that integers too long for a float must become categories.

    Returns
    -------
    column : ColumnSchema
        The inferred schema.
    values : Series
        The parsed values, as `parse_column` returns them.
    """
    column_config = _apply_implied_type(table, name, column_config, is_key=is_key)
    markers = (*missing_markers, *table.missing_markers, *column_config.missing)
    if not column_config.type:
        markers += detect_null_markers(table)
    column = ColumnSchema(
        name, "text", missing_markers=markers, keep_case=column_config.keep_case, day_first=column_config.day_first
    )

    plain_numbers = None
    if column_config.type in (None, "number"):
        plain_numbers = parse_plain_numbers(table, name, markers)
    if plain_numbers is None:
        column, values = _parse_training_column(table, _fit_type_and_format(table, column, column_config))
    else:
        separator = table.decimal or plain_numbers.decimal_separator or find_unique_decimal_separator(table)
        column = replace(column, type="number", decimal_separator=separator)
        values = pd.Series(plain_numbers.values, index=table.frame.index)
    if column.type == "number" and column_config.type is None and not is_key and _are_dates(table, column, values):
        return infer_column(table, name, column_config.model_copy(update={"type": "date"}), markers)
    if column.type == "number" and column_config.type is None and _has_merged_integers(table, name, values):
        return infer_column(table, name, column_config.model_copy(update={"type": "category"}), markers)
    return _fit_value_range(column, values), values


def _parse_training_column(table: Table, column: ColumnSchema) -> tuple[ColumnSchema, pd.Series]:
    """Parse a column, and add to its schema what only the parsed values show."""
    if column.type != "date":
        values = parse_column(table, column)
        return fit_null_categories(column, values), values
    days, offsets = parse_written_dates(table, column)
    stored_zone = getattr(table.frame[column.name].dtype, "tz", None)
    time_zone = TimeZone(str(stored_zone)) if stored_zone else infer_time_zone(days, offsets)
    return replace(column, time_zone=time_zone), pd.Series(days, index=table.frame.index)


def _are_dates(table: Table, column: ColumnSchema, values: pd.Series) -> bool:
    """Return whether the numbers are dates such as 20240131, or a spreadsheet's serial numbers such as 45322."""
    if convert_compact_dates(values.dropna().to_numpy()) is not None:
        return True
    return not column.unit and are_serial_dates(table, column.name, values.to_numpy())


def _apply_implied_type(table: Table, name: str, column_config: ColumnConfig, *, is_key: bool) -> ColumnConfig:
    """Add the type that long keys or a typed source imply, unless the config sets one."""
    if column_config.type:
        return column_config
    if is_key and not _find_long_integers(table, name).empty:
        return column_config.model_copy(update={"type": "category"})
    if name in table.declared_columns:
        return column_config.model_copy(update=table.declared_columns[name].model_dump(include={"type", "levels"}))
    return column_config


def _find_long_integers(table: Table, name: str) -> pd.Index:
    texts = table.get_text(name).cat.categories
    return texts[texts.str.fullmatch(LONG_INTEGER_PATTERN)]


def _has_merged_integers(table: Table, name: str, values: pd.Series) -> bool:
    """Return whether distinct long integers have become one float in `values`. They are codes, and not quantities."""
    if not values.abs().max() >= MIN_INEXACT_INTEGER:
        return False
    return bool(_find_long_integers(table, name).astype(float).has_duplicates)


def _fit_type_and_format(table: Table, column: ColumnSchema, column_config: ColumnConfig) -> ColumnSchema:
    stored_type = get_stored_type(table, column.name)
    if stored_type and column_config.type in (None, stored_type):
        return replace(column, type=stored_type, unit=HOURS_UNIT if is_stored_duration(table, column.name) else "")

    text_column = TextColumn(table, column.name, column.missing_markers)
    column = replace(column, type=column_config.type or detect_column_type(text_column))
    if column.type in ("category", "text") and not column_config.type:
        table.notes += describe_mixed_column(text_column)
    match column.type:
        case "number" if not (_starts_with_time(text_column) or are_durations(text_column)):
            return _fit_number_format(text_column, column)
        case "number" | "time":
            return _fit_time_format(text_column, column)
        case "date":
            return _fit_date_format(text_column, column, column_config.latest_year)
        case "ordered":
            return fit_ordered_categories(text_column, column, column_config.levels or [])
        case "boolean":
            return fit_boolean_categories(text_column, column)
        case "choices":
            return fit_choice_options(text_column, column)
        case "category":
            return fit_nominal_categories(text_column, column)
        case _:
            return column


def _starts_with_time(text_column: TextColumn) -> bool:
    return bool(is_time_like(text_column.value_texts.head(1)).any())


def _fit_number_format(text_column: TextColumn, column: ColumnSchema) -> ColumnSchema:
    separator = detect_decimal_separator(text_column, column) or find_unique_decimal_separator(text_column.table)
    return replace(column, decimal_separator=separator, unit=detect_unit(text_column))


def _fit_time_format(text_column: TextColumn, column: ColumnSchema) -> ColumnSchema:
    hours = parse_hours(text_column.texts)
    if are_durations(text_column):
        is_bare_number = text_column.is_value & text_column.texts.str.fullmatch(r"[\d.,]*[1-9][\d.,]*").to_numpy()
        if is_bare_number.any():
            text_column.raise_invalid(is_bare_number, "has no unit, unlike the other durations. Add its unit.")
        text_column.table.notes.append(f"The durations in {column.name!r} are read in hours.")
    is_duration = np.nanmax(hours, initial=0) > HOURS_PER_DAY
    return replace(column, type="number" if is_duration else column.type, unit=HOURS_UNIT)


def _fit_date_format(text_column: TextColumn, column: ColumnSchema, latest_year: int | None) -> ColumnSchema:
    sentinel_texts = exclude_sentinel_dates(text_column)
    if not sentinel_texts.empty:
        text_column.table.notes.append(
            f"In {column.name!r}, {format_values(sentinel_texts)} is a sentinel date, and is read as a missing value."
        )
    column = replace(column, latest_year=latest_year or infer_latest_year(text_column, column))
    return replace(column, day_first=detect_day_first(text_column, column))


def _fit_value_range(column: ColumnSchema, values: pd.Series) -> ColumnSchema:
    """Record the range of the training values, which resolves ambiguous numbers and two-digit years in later files."""
    if column.type == "number":
        magnitudes = np.abs(values.to_numpy())
        magnitudes = magnitudes[magnitudes > 0]
        if magnitudes.size:
            median_hours = float(f"{np.median(magnitudes):.1g}") if column.is_duration else None
            magnitude_range = (float(magnitudes.min()), float(magnitudes.max()))
            return replace(column, magnitude_range=magnitude_range, median_hours=median_hours)
    if column.type == "date" and column.latest_year == DEFAULT_LATEST_YEAR and values.notna().any():
        return replace(column, latest_year=compute_centered_latest_year(values))
    return column
