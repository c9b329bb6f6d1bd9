"""Parsing of a column by its fitted schema."""

from typing import override

import numpy as np
import pandas as pd

from foldwise.config.tables import ColumnType
from foldwise.data.schema.columns import HOURS_UNIT, ColumnSchema
from foldwise.data.schema.dates import convert_stored_dates, exclude_sentinel_dates, parse_date_texts
from foldwise.data.schema.null_categories import restore_null_category
from foldwise.data.schema.numbers import convert_to_percent, parse_number_texts, parse_plain_numbers
from foldwise.data.schema.text_column import TextColumn
from foldwise.data.schema.time_units import convert_duration_numbers, convert_epoch_numbers, convert_stored_durations
from foldwise.data.schema.time_zones import extract_offsets, get_stored_offsets
from foldwise.errors import AmbiguousInputError
from foldwise.io.parsing import parse_numbers
from foldwise.io.table import Table
from foldwise.io.values import recode_categorical
from foldwise.utils.frames import ColumnArray, convert_to_floats, get_column_array


class ColumnParseError(AmbiguousInputError):
    """A value that cannot be parsed as the type of its column.

    Parameters
    ----------
    location : str
        The table and line of the value.
    text : str
        The value as written.
    column_name : str
        The name of its column.
    column_type : ColumnType
        The type that it was expected to have.
    """

    def __init__(self, location: str, text: str, column_name: str, column_type: ColumnType) -> None:
        super().__init__(location, text, column_name, column_type)
        self.location = location
        self.text = text
        self.column_name = column_name
        self.column_type = column_type

    def format_message(self, *, suggest_category: bool) -> str:
        """Return the error message, with or without the hint to declare the column a category."""
        message = (
            f"{self.location}: {self.text!r} in {self.column_name!r} is not a {self.column_type}. "
            "If it denotes a missing value, add it to `missing`"
        )
        if suggest_category:
            return f"{message}; if the column is a category, set `columns: {{{self.column_name}: category}}`."
        return f"{message}."

    @override
    def __str__(self) -> str:
        return self.format_message(suggest_category=True)


def get_stored_type(table: Table, name: str) -> ColumnType | None:
    """Return the type of a column that a typed source stores as numbers, durations or dates; None for text."""
    if table.is_text(name):
        return None
    return "date" if get_column_array(table.frame, name).dtype.kind == "M" else "number"


def is_stored_duration(table: Table, name: str) -> bool:
    """Return whether a typed source stores the column as durations."""
    return bool(get_column_array(table.frame, name).dtype.kind == "m")


def parse_column(table: Table, column: ColumnSchema) -> pd.Series:
    """Parse one column of a table.

    Parameters
    ----------
    table : Table
        A table that has a column named `column.name`.
    column : ColumnSchema
        The schema to parse it by.

    Returns
    -------
    Series
        Floats for a numeric type and otherwise a categorical, with the index of `table`.

    Raises
    ------
    ColumnParseError
        If a value is invalid for the column type.
    AmbiguousInputError
        If a format cannot be determined, or contradicts the one in training.
    """
    return pd.Series(parse_values(table, column), index=table.frame.index)


def parse_values(table: Table, column: ColumnSchema) -> ColumnArray:
    """Return the values of `parse_column` as a new array."""
    if column.type == "date":
        days, offsets = parse_written_dates(table, column)
        return column.time_zone.convert_times(days, offsets) if column.time_zone else days
    if column.is_numeric:
        return _parse_numbers(table, column)
    return restore_null_category(table, column, _parse_categorical(table, column))


def parse_written_dates(table: Table, column: ColumnSchema) -> tuple[np.ndarray, np.ndarray]:
    """Parse a date column without converting it to training's time zone.

    Returns
    -------
    days : ndarray of shape (n_rows,)
        The local time of each row, in days since 1970.
    offsets : ndarray of shape (n_rows,)
        The hours by which it is ahead of UTC, or NaN if it has no zone.
    """
    if get_stored_type(table, column.name) == "date":
        dates = table.frame[column.name]
        return _mask_missing_values(convert_stored_dates(dates), table, column), get_stored_offsets(dates)
    text_column = TextColumn(table, column.name, column.missing_markers)
    exclude_sentinel_dates(text_column)
    days = parse_date_texts(text_column, column)
    offsets = extract_offsets(text_column.texts)
    unparsed_mask = text_column.is_value & np.isnan(days)
    if unparsed_mask.any():
        days[unparsed_mask] = convert_epoch_numbers(parse_numbers(text_column.texts[unparsed_mask], "."), column)
        offsets = np.where(unparsed_mask, 0.0, offsets)
    return _expand_to_rows(days, text_column, column), offsets[text_column.codes]


def _parse_numbers(table: Table, column: ColumnSchema) -> np.ndarray:
    if is_stored_duration(table, column.name):
        return _mask_missing_values(convert_stored_durations(table, column), table, column)
    if get_stored_type(table, column.name) == "number":
        values = _mask_missing_values(convert_to_floats(get_column_array(table.frame, column.name)), table, column)
        if column.unit == "%":
            return convert_to_percent(values, column, table.name)
        return _convert_bare_numbers(values, table, column)
    if column.type == "number":
        plain_numbers = parse_plain_numbers(table, column.name, column.missing_markers)
        if plain_numbers is not None:
            return _convert_bare_numbers(plain_numbers.values, table, column)
    text_column = TextColumn(table, column.name, column.missing_markers)
    return _expand_to_rows(parse_number_texts(text_column, column), text_column, column)


def _convert_bare_numbers(numbers: np.ndarray, table: Table, column: ColumnSchema) -> np.ndarray:
    """Convert numbers without a unit to the unit of `column`."""
    if not column.is_duration:
        return numbers
    hours, unit = convert_duration_numbers(numbers, column)
    if unit != HOURS_UNIT:
        table.notes.append(f"In {column.name!r}, a duration in training, the numbers are read as {unit}.")
    return hours


def _expand_to_rows(values: np.ndarray, text_column: TextColumn, column: ColumnSchema) -> np.ndarray:
    """Return each row's value from that of each distinct text, and raise an error if a text has none."""
    _check_parsed(text_column, column, invalid_mask=text_column.is_value & pd.isna(values))
    return np.where(text_column.is_value, values, np.nan)[text_column.codes]


def _mask_missing_values(values: np.ndarray, table: Table, column: ColumnSchema) -> np.ndarray:
    """Replace the stored values that are infinite or a missing-value marker by NaN."""
    missing_mask = ~np.isfinite(values)
    markers = [*column.missing_markers, *table.missing_markers]
    if markers:
        missing_mask |= np.isin(values, column.parse_literals(markers))
    return np.where(missing_mask, np.nan, values)


def _parse_categorical(table: Table, column: ColumnSchema) -> pd.Categorical:
    exact_categories = _parse_exact_categories(table, column)
    if exact_categories is not None:
        return exact_categories

    text_column = TextColumn(table, column.name, column.missing_markers)
    labels = column.parse_literals(text_column.texts.tolist())
    # A word such as `None` is a category only if it was one in training.
    is_training_category = np.array([label in column.category_labels for label in labels], dtype=bool)
    is_category = text_column.is_value | (text_column.is_present & is_training_category)
    _check_parsed(text_column, column, invalid_mask=is_category & pd.isna(labels))
    return recode_categorical(text_column.codes, np.where(is_category, labels, np.array(None)), sort=True)


def _parse_exact_categories(table: Table, column: ColumnSchema) -> pd.Categorical | None:
    """Parse a column of blanks and exact training labels, which needs no `TextColumn`; return None for any other."""
    if not column.categories or column.type == "choices" or table.missing_markers:
        return None
    categorical = get_column_array(table.frame, column.name)
    if not isinstance(categorical, pd.Categorical):
        return None
    texts = categorical.categories.tolist()
    if not all(text in column.category_labels for text in texts if text):
        return None
    return recode_categorical(categorical.codes, [text or None for text in texts], sort=True)


def _check_parsed(text_column: TextColumn, column: ColumnSchema, invalid_mask: np.ndarray) -> None:
    if invalid_mask.any():
        location, text = text_column.locate_first(invalid_mask)
        raise ColumnParseError(location, text, column.name, column.type)
