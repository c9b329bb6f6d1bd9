"""Parsing of numeric columns: decimal separators, units and percentages."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import HOURS_UNIT, ColumnSchema
from foldwise.data.schema.text_column import SYMBOL_UNIT_PATTERN, TextColumn
from foldwise.errors import AmbiguousInputError
from foldwise.io.currencies import CURRENCY_SIGNS
from foldwise.io.dates import parse_hours, remove_days
from foldwise.io.parsing import BOOLEAN_LABELS
from foldwise.io.table import Table
from foldwise.io.values import PERCENT_DECIMALS
from foldwise.utils.frames import get_column_array

# The empty text, or a number such as `-1.25` with no thousands separator, unit or leading zero.
PLAIN_NUMBER_PATTERN = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?)?")
# A point that cannot be a thousands separator, as the one in `1.250` can.
DECIMAL_POINT_PATTERN = re.compile(r"^-?(?:0|[0-9]{4,})\.|\.(?:[0-9]{1,2}|[0-9]{4,})(?:$|[eE])")
# A number in its shortest form, as messages print it.
NUMERIC_MARKER_PATTERN = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?")
CODE_LIST_PATTERN = r"[1-9]\d?(?:, ?[1-9]\d?)*"

AMBIGUOUS_DECIMAL_PROBLEM = 'can be read in two ways. Set `decimal: "."` or `decimal: ","` for this file.'

MIN_CODE_LIST_COUNT = 3
# A word that accompanies the numbers of fewer rows is a stray text, not the unit of the column.
MIN_UNIT_ROW_FRACTION = 0.5
# A value is plausible if its magnitude is within this factor of the training range.
MAGNITUDE_TOLERANCE = 10
# A column whose training values do not exceed this magnitude holds fractions, so that `12%` means 0.12 in it.
MAX_FRACTION_MAGNITUDE = 2
# This many values, none above 1, are fractions even if training had percentages that small.
MIN_FRACTION_SAMPLE_SIZE = 10
# Rounding a fraction to this many decimals removes the floating-point error of dividing by 100.
FRACTION_DECIMALS = 14


class PlainNumbers(NamedTuple):
    """The values of a column of plain numbers, and its decimal separator if any value has one."""

    values: np.ndarray
    decimal_separator: str | None


def parse_plain_numbers(table: Table, name: str, missing_markers: Collection[str]) -> PlainNumbers | None:
    """Parse a column of blanks and unambiguous numbers such as `-1.25`; return None for any other column.

    This fast path needs no `TextColumn`, and applies to most columns of a wide table.
    """
    has_numeric_marker = any(map(str.isdigit, "".join((*missing_markers, *table.missing_markers))))
    if has_numeric_marker or table.decimal == "," or table.typed_values.get(name):
        return None
    categorical = get_column_array(table.frame, name)
    if not isinstance(categorical, pd.Categorical):
        return None
    texts = categorical.categories.tolist()
    if not all(map(PLAIN_NUMBER_PATTERN.fullmatch, texts)):
        return None
    has_point = any("." in text for text in texts)
    if has_point and not any(map(DECIMAL_POINT_PATTERN.search, texts)):
        return None
    distinct_values = np.array([text or "nan" for text in texts], dtype=float)
    return PlainNumbers(distinct_values[categorical.codes], decimal_separator="." if has_point else None)


def are_code_lists(texts: pd.Series) -> bool:
    """Return whether the texts are ascending lists of codes, such as the multiple-choice values `1,2` and `1,3,4`."""
    if not texts.str.fullmatch(CODE_LIST_PATTERN).all():
        return False
    code_lists = [list(map(int, text.split(","))) for text in texts if "," in text]
    return len(code_lists) >= MIN_CODE_LIST_COUNT and all(codes == sorted(set(codes)) for codes in code_lists)


@lru_cache(maxsize=1)
def find_decimal_separators(table: Table) -> set[str]:
    """Return the decimal separators that some column of `table` uses unambiguously. Code lists do not count."""
    separators = (_find_unambiguous_separator(table, name) for name in table.frame if table.is_text(name))
    return {separator for separator in separators if separator}


def _find_unambiguous_separator(table: Table, name: str) -> str | None:
    plain_numbers = parse_plain_numbers(table, name, missing_markers=())
    if plain_numbers is not None:
        return plain_numbers.decimal_separator
    text_column = TextColumn(table, name, missing_markers=())
    if text_column.has_word_prefix.any():  # `E11.9` is a code.
        return None
    valid_separators = [
        separator
        for separator, values in text_column.numbers_by_separator.items()
        if not np.isnan(values[text_column.is_value]).any()
    ]
    if len(valid_separators) == 1 and not are_code_lists(text_column.value_texts):
        return valid_separators[0]
    return None


def find_unique_decimal_separator(table: Table) -> str | None:
    """Return the decimal separator of `table` if its columns use exactly one."""
    separators = find_decimal_separators(table)
    return min(separators) if len(separators) == 1 else None


def _has_plausible_magnitude(values: np.ndarray, column: ColumnSchema) -> bool:
    if column.magnitude_range is None:
        return False
    min_magnitude, max_magnitude = column.magnitude_range
    magnitudes = np.abs(values)
    is_large_enough = magnitudes >= min_magnitude / MAGNITUDE_TOLERANCE
    is_small_enough = magnitudes <= max_magnitude * MAGNITUDE_TOLERANCE
    return bool((is_large_enough & is_small_enough).all())


def _has_currency_with_point(text_column: TextColumn, is_ambiguous: np.ndarray) -> bool:
    """Return whether an ambiguous text is an amount such as `€1.200`. Money seldom has three decimals."""
    parts = text_column.parts[is_ambiguous]
    has_currency = ~parts["prefix"].isin(["", "%"]) | parts["suffix"].isin(list(CURRENCY_SIGNS))
    return bool((has_currency & parts["number"].str.contains(".", regex=False)).any())


def detect_decimal_separator(text_column: TextColumn, column: ColumnSchema) -> str | None:
    """Return the decimal separator for texts such as `1,419`, or None if no value depends on it.

    The sources of evidence, by priority, are the file's config, the column itself, the table's other columns, the
    magnitude of the training values, and the separator in training.
    """
    table = text_column.table
    numbers_by_separator = text_column.numbers_by_separator
    column_separator = table.decimal or text_column.select_format(numbers_by_separator)
    if column_separator:
        return column_separator
    is_ambiguous = text_column.find_ambiguous(numbers_by_separator)
    if not is_ambiguous.any():
        return None
    table_separator = find_unique_decimal_separator(table)
    is_fitted = bool(column.decimal_separator or column.magnitude_range)
    if table_separator != "," and not is_fitted and _has_currency_with_point(text_column, is_ambiguous):
        text_column.raise_invalid(is_ambiguous, AMBIGUOUS_DECIMAL_PROBLEM)
    if table_separator:
        return table_separator
    plausible_separators = [
        separator
        for separator, values in numbers_by_separator.items()
        if _has_plausible_magnitude(values[is_ambiguous], column)
    ]
    if len(plausible_separators) == 1:
        return plausible_separators[0]
    if column.decimal_separator:
        return column.decimal_separator
    may_use_decimal_comma = table.separator == ";" or bool(find_decimal_separators(table))
    if may_use_decimal_comma:
        text_column.raise_invalid(is_ambiguous, AMBIGUOUS_DECIMAL_PROBLEM)
    return "."


def _is_binary_flag(column: ColumnSchema) -> bool:
    """Return whether 1 was the only nonzero magnitude in training. Another source may store that as booleans."""
    return column.magnitude_range == (1, 1)


def _is_fraction_column(column: ColumnSchema) -> bool:
    if column.magnitude_range is None:
        return False
    _, max_magnitude = column.magnitude_range
    return max_magnitude <= MAX_FRACTION_MAGNITUDE


def get_singular_units(units: pd.Series) -> pd.Series:
    """Return the units without a plural ending or a period, so that `day` equals `days`. `ms` stays as it is."""
    return units.str.removesuffix(".").str.replace(r"^([a-z]{2,})s$", r"\1", regex=True)


def detect_unit(text_column: TextColumn) -> str:
    """Return the most frequent unit if it is a symbol or most values have it, and otherwise an empty string."""
    row_counts_by_unit = pd.Series(text_column.counts).groupby(text_column.units.to_numpy()).sum()
    row_counts_by_unit = row_counts_by_unit.drop("", errors="ignore")
    if row_counts_by_unit.empty:
        return ""
    unit = str(row_counts_by_unit.idxmax())
    value_count = text_column.counts[text_column.is_value].sum()
    is_prevalent = row_counts_by_unit.sum() >= MIN_UNIT_ROW_FRACTION * value_count
    return unit if re.fullmatch(SYMBOL_UNIT_PATTERN, unit) or is_prevalent else ""


def _exclude_numeric_markers(text_column: TextColumn, column: ColumnSchema, values: np.ndarray) -> None:
    """Mark a text such as `-200 kg` or `9,999.00` as missing in `text_column.is_value` if its number is a marker."""
    markers = [*column.missing_markers, *text_column.table.missing_markers]
    marker_values = [float(marker) for marker in markers if NUMERIC_MARKER_PATTERN.fullmatch(marker)]
    text_column.is_value = text_column.is_value & ~np.isin(values, marker_values)


def parse_number_texts(text_column: TextColumn, column: ColumnSchema) -> np.ndarray:
    """Parse the distinct texts of a `number` or `time` column. Returns shape (n_texts,), with NaN where invalid."""
    separator = detect_decimal_separator(text_column, column) or "."
    values = text_column.numbers_by_separator[separator]
    _exclude_numeric_markers(text_column, column, values)
    units = text_column.units
    if column.unit == HOURS_UNIT:
        texts = remove_days(text_column.texts) if column.type == "time" else text_column.texts
        return np.fmax(parse_hours(texts), np.where(units == "", values, np.nan))
    if column.unit:
        expected_units = get_singular_units(pd.Series(["", column.unit], dtype="str"))
        has_expected_unit = get_singular_units(units).isin(expected_units).to_numpy()
        has_other_unit = text_column.is_value & ~has_expected_unit & ~np.isnan(values)
        if has_other_unit.any():
            text_column.raise_invalid(
                has_other_unit,
                f"is not in {column.unit!r}, the unit of the column's other values. Convert all values to one unit.",
            )
        return values
    if _is_binary_flag(column):
        flags = text_column.texts.str.lower().map(BOOLEAN_LABELS).map({"no": 0, "yes": 1})
        values = np.fmax(values, flags.to_numpy(float))
    if _is_fraction_column(column):
        values = np.where(units == "%", (values / 100).round(FRACTION_DECIMALS), values)
    return np.where(text_column.has_word_unit, np.nan, values)


def convert_to_percent(values: np.ndarray, column: ColumnSchema, table_name: str) -> np.ndarray:
    """Rescale stored numbers if they are fractions, for a column that was in percent in training.

    pandas reads a spreadsheet value that is displayed as 12% as 0.12.
    """
    if column.magnitude_range is None:
        return values
    min_training_magnitude, max_training_magnitude = column.magnitude_range
    magnitudes = np.abs(values[~np.isnan(values)])
    are_fractions = magnitudes.any() and magnitudes.max() <= 1 < max_training_magnitude
    if not are_fractions:
        return values
    may_be_small_percentages = min_training_magnitude <= 1 and len(magnitudes) < MIN_FRACTION_SAMPLE_SIZE
    if may_be_small_percentages:
        raise AmbiguousInputError(
            f"{table_name}: {column.name!r} was in percent in training, and {magnitudes.max():g} may be a fraction "
            "or a percentage. Pass it as text with a percent sign."
        )
    return np.asarray((100 * values).round(PERCENT_DECIMALS))
