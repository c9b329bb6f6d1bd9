"""Heuristics that detect the type of a column from its texts."""

from functools import lru_cache

import numpy as np
import pandas as pd

from foldwise.config.tables import ColumnType
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT, NUMERIC_TYPES, is_printed_list, split_choices
from foldwise.data.schema.free_text import is_free_text
from foldwise.data.schema.numbers import (
    are_code_lists,
    find_decimal_separators,
    get_singular_units,
    parse_plain_numbers,
)
from foldwise.data.schema.text_column import TextColumn
from foldwise.io.currencies import CURRENCY_SIGNS, is_currency_abbreviation, is_currency_code, is_major_currency_code
from foldwise.io.dates import SERIAL_NUMBER_PATTERN, is_date_like, is_time_like, parse_dates, parse_hours, remove_days
from foldwise.io.durations import parse_durations
from foldwise.io.frames import MAX_LIST_ITEM_COUNT
from foldwise.io.parsing import BOOLEAN_LABELS, NULL_MARKERS
from foldwise.io.table import Table

# A `TEXT_COUNT` is a number of distinct texts, not of rows.
MAX_BOOLEAN_TEXT_COUNT = 29

# Multiple-choice columns. An option is movable if it occurs both first and later in a list.
MIN_MULTIPLE_CHOICE_TEXT_COUNT = 3
MIN_UNAMBIGUOUS_CODE_LIST_COUNT = 6
MAX_OPTION_COUNT = 50
MIN_MOVABLE_OPTION_COUNT = 2
MIN_MOVABLE_OPTION_FRACTION = 0.5
CHOICE_SAMPLE_SIZE = 10_000

# Numbers with a unit. A measurement has a fraction, or a space before its unit.
MIN_QUANTITY_TEXT_COUNT = 11
MIN_QUANTITY_TEXT_FRACTION = 0.5
MEASUREMENT_FRACTION_THRESHOLD = 0.5
MAX_MEASUREMENT_UNIT_COUNT = 3
MAX_CURRENCY_COUNT = 10

# Numbers, dates and times with a few invalid texts.
MIN_VALID_ROW_FRACTION = 0.95
MIN_VALID_TEXT_COUNT = 11
MAX_INVALID_TEXT_COUNT = 3
# A column of another type gets a note if this fraction of its many distinct texts are numbers, dates or times.
MIN_NOTED_TEXT_FRACTION = 0.5


def detect_column_type(text_column: TextColumn) -> ColumnType:
    """Return the most likely type of a column of texts."""
    texts = text_column.value_texts
    if texts.empty:
        return "category" if text_column.is_present.sum() > 1 else "number"
    if _has_both_boolean_values(texts):
        # Next to Yes and No, None is a third category.
        has_none = (text_column.texts.str.lower() == "none").any()
        return "category" if has_none else "boolean"
    if _is_multiple_choice(text_column):
        return "choices"

    row_counts = text_column.counts[text_column.is_value]
    numeric_type = _detect_numeric_type(text_column, row_counts) if _has_digits(texts) else None
    return numeric_type or ("text" if is_free_text(text_column) else "category")


def _has_digits(texts: pd.Series) -> bool:
    """Return whether any text has a digit. A column without one needs none of the slower checks."""
    return bool(texts.str.contains(r"\d").any())


def _detect_numeric_type(text_column: TextColumn, row_counts: np.ndarray) -> ColumnType | None:
    """Return the type of a column of numbers, durations, dates or times; zero-padded numbers are a category."""
    texts = text_column.value_texts
    if are_durations(text_column):
        return "number"
    is_number = _find_number_texts(text_column)
    if is_number.all():
        has_zero_padding = texts.str.fullmatch(r"0\d+").any()
        return "category" if has_zero_padding or _are_grades(texts) else "number"
    is_date = _find_date_texts(texts)
    if _is_mostly_valid(is_number, row_counts) and not is_date.all():
        return "number"
    if _is_mostly_valid(is_date, row_counts):
        return "date"
    return "time" if _is_mostly_valid(is_time_like(remove_days(texts)), row_counts) else None


def _are_grades(texts: pd.Series) -> bool:
    """Return whether the texts are single digits, of which some end in a minus, as the grade `2-` does."""
    return bool(texts.str.fullmatch(r"\d-?").all() and texts.str.endswith("-").any())


def parse_quantities(text_column: TextColumn) -> np.ndarray:
    """Return the value of each text that is a number, with or without a unit, or a duration; NaN for any other."""
    if are_durations(text_column) or is_time_like(text_column.value_texts).any():
        return np.where(text_column.is_value, parse_hours(text_column.texts), np.nan)
    numbers = text_column.numbers_by_separator
    separator = text_column.table.decimal or text_column.select_format(numbers) or "."
    values = np.where(np.isnan(numbers[separator]), np.fmax(numbers["."], numbers[","]), numbers[separator])
    is_number = text_column.is_value.copy()
    is_number[text_column.is_value] = _find_number_texts(text_column)
    return np.where(is_number, values, np.nan)


def describe_mixed_column(text_column: TextColumn) -> list[str]:
    """Return a note that names the first text that keeps a column from being numbers, dates or times, if most are."""
    texts = text_column.value_texts
    if len(texts) <= MAX_CATEGORY_COUNT or not _has_digits(texts):
        return []
    masks_by_type = {
        "number": _find_number_texts(text_column) | ~np.isnan(parse_durations(texts)),
        "date": is_date_like(texts),
        "time": is_time_like(texts),
    }
    for type_name, is_valid in masks_by_type.items():
        if MIN_NOTED_TEXT_FRACTION <= is_valid.mean() < 1:
            location, text = text_column.locate_first(text_column.texts.isin(texts[~is_valid]).to_numpy())
            return [
                f"{text_column.name!r} is not read as {type_name}s, because {(~is_valid).sum():,} of its "
                f"{len(texts):,} distinct values are of another kind, such as {text!r} ({location}). If they denote "
                "missing values, add them to `missing`."
            ]
    return []


def _has_both_boolean_values(texts: pd.Series) -> bool:
    """Return whether all texts are booleans and both values occur. A lone `f` or `n` is as likely to be a code."""
    if len(texts) > MAX_BOOLEAN_TEXT_COUNT:
        return False
    return {BOOLEAN_LABELS.get(word) for word in texts.str.lower()} == {"no", "yes"}


def _is_multiple_choice(text_column: TextColumn) -> bool:
    """Return whether the values are combinations of a small set of options."""
    texts = text_column.value_texts
    # Accountants write a negative number as (12).
    if all(map(is_printed_list, texts)) and not texts.str.fullmatch(r"\([\d.,]*\d\)").all():
        return len({*split_choices(text) for text in texts.head(CHOICE_SAMPLE_SIZE)}) <= MAX_LIST_ITEM_COUNT
    if texts.str.contains("[;,|]").sum() < MIN_MULTIPLE_CHOICE_TEXT_COUNT:
        return False
    if texts.str.fullmatch(r"[-+\d., ]*").all():
        return are_code_lists(texts) and _is_comma_a_list_separator(texts, text_column.table)
    return _has_movable_options(texts)


def _is_comma_a_list_separator(texts: pd.Series, table: Table) -> bool:
    """Return whether code lists such as `1,2` are unlikely to be numbers with a decimal comma."""
    has_repeated_comma = texts.str.count(",").max() > 1
    has_many_lists = texts.str.contains(",").sum() >= MIN_UNAMBIGUOUS_CODE_LIST_COUNT
    return bool(has_repeated_comma or has_many_lists or find_decimal_separators(table) == {"."})


def _has_movable_options(texts: pd.Series) -> bool:
    """Return whether few options recur, both first and later in a list. The parts of `Austin, TX` never move."""
    option_lists = [split_choices(text) for text in texts.str.lower().head(CHOICE_SAMPLE_SIZE)]
    first_options = {options[0] for options in option_lists if options}
    later_options = {*options[1:] for options in option_lists}
    option_count = len(first_options | later_options)
    movable_count = len(first_options & later_options)
    has_few_options = option_count <= min(MAX_OPTION_COUNT, len(option_lists) - 1)
    min_movable_count = max(MIN_MOVABLE_OPTION_FRACTION * option_count, MIN_MOVABLE_OPTION_COUNT)
    return has_few_options and movable_count >= min_movable_count


def _find_date_texts(texts: pd.Series) -> np.ndarray:
    """Return a mask of the dates. Among dates, `45322` is one; `11.30.00` is none in a column of such clock times."""
    is_date = is_date_like(texts)
    if not is_date.any():
        return is_date
    if is_time_like(texts[is_date]).mean() >= MIN_VALID_ROW_FRACTION:
        is_valid_by_order = [~np.isnan(parse_dates(texts, day_first=day_first)) for day_first in (True, False)]
        # Clock times to the minute would all lie in the year 2000.
        if max(map(np.mean, is_valid_by_order)) < MIN_VALID_ROW_FRACTION or texts.str.endswith(".00").all():
            return np.zeros(len(texts), bool)
    return np.asarray(is_date | texts.str.fullmatch(SERIAL_NUMBER_PATTERN).to_numpy(bool))


def are_durations(text_column: TextColumn) -> bool:
    """Return whether the texts are durations that need converting to one unit, as `2h 30m`, `45 min` and `2 h` do.

    A column with a single unit keeps it. `5m` is minutes only beside hours or seconds, and `3D` is a code.
    """
    texts = text_column.value_texts
    is_duration = ~np.isnan(parse_durations(texts)) & ~texts.str.fullmatch(r"\d+[A-Z]").to_numpy(bool)
    if not is_duration.any():
        return False
    # A text that has several units, or is in ISO 8601, has no suffix.
    units = set(get_singular_units(text_column.parts["suffix"][text_column.is_value][is_duration].str.lower()))
    is_time = is_time_like(texts)
    has_single_unit = len(units) == 1 and units != {""} and not is_time.any()
    has_ambiguous_unit = "m" in units and units <= {"m", "d", "w", "day", "week", "wk"}
    if has_single_unit or has_ambiguous_unit:
        return False
    return _is_mostly_valid(is_duration | is_time | (texts == "0").to_numpy(), text_column.counts[text_column.is_value])


def _find_number_texts(text_column: TextColumn) -> np.ndarray:
    """Return a mask of the `value_texts` that are numbers with either decimal separator."""
    numbers = text_column.numbers_by_separator
    is_number = ~(np.isnan(numbers["."]) & np.isnan(numbers[","]))
    has_word_unit = text_column.has_word_unit & is_number
    is_excluded = has_word_unit
    if _are_quantities(text_column, has_word_unit & ~text_column.has_word_prefix):
        is_excluded = has_word_unit & text_column.has_word_prefix
    if is_excluded.any() and not _are_currency_amounts(text_column, is_excluded):
        is_number &= ~is_excluded
    return np.asarray(is_number[text_column.is_value])


def _are_currency_amounts(text_column: TextColumn, has_word_unit: np.ndarray) -> bool:
    """Return whether the words around the numbers are currencies, as in `CHF 12` and `12 zł` but not `PEN12`."""
    parts = text_column.parts[has_word_unit]
    words = (parts["prefix"] + parts["suffix"]).str.replace(f"[{CURRENCY_SIGNS}]", "", regex=True).unique()
    has_letter_suffix = parts["suffix"].str.fullmatch("[A-Za-z]").any()  # `$1.5M` or `2.5 L`
    if len(words) > MAX_CURRENCY_COUNT or has_letter_suffix or parts["number"].str.match(r"0\d").any():
        return False
    if all(map(is_major_currency_code, words)):
        return True
    has_separator = parts["number"].str.contains(r"\d[., ]\d\d").any()  # `R18.0` is a diagnosis.
    is_detached = text_column.texts[has_word_unit].str.contains("[ .\xa0\u202f]").any()
    is_unlike_code = has_separator or (is_detached and min(map(len, words)) > 1)
    return bool(is_unlike_code) and all(is_currency_code(word) or is_currency_abbreviation(word) for word in words)


def _are_quantities(text_column: TextColumn, has_word_unit: np.ndarray) -> bool:
    """Return whether the texts with a unit are numbers, as `67.9 kg` is.

    `3A` and `2nd` are codes, and a few distinct terms such as `36 months` work as categories.
    """
    min_count = max(MIN_QUANTITY_TEXT_COUNT, MIN_QUANTITY_TEXT_FRACTION * text_column.is_value.sum())
    if has_word_unit.sum() < min_count:
        return False
    has_space_or_fraction = text_column.texts[has_word_unit].str.contains(r"\d[ \xa0]\D|\d[.,]\d")
    are_measurements = has_space_or_fraction.mean() > MEASUREMENT_FRACTION_THRESHOLD
    max_unit_count = MAX_MEASUREMENT_UNIT_COUNT if are_measurements else 1
    return bool(get_singular_units(text_column.units[has_word_unit]).nunique() <= max_unit_count)


def _is_mostly_valid(is_valid: np.ndarray, row_counts: np.ndarray) -> bool:
    """Return whether the invalid texts are few enough to be errors to report, not a reason for another type."""
    invalid_count = int((~is_valid).sum())
    covers_most_rows = row_counts[is_valid].sum() >= MIN_VALID_ROW_FRACTION * row_counts.sum() > 0
    covers_most_texts = is_valid.sum() >= MIN_VALID_TEXT_COUNT and invalid_count <= MAX_INVALID_TEXT_COUNT
    return bool(invalid_count == 0 or covers_most_rows or covers_most_texts)


@lru_cache(maxsize=1)
def detect_null_markers(table: Table) -> tuple[str, ...]:
    """Return the words such as `NA` that occur in the numeric columns of a table with no blank value.

    R and databases write such files, where these words denote a missing value in every column.
    """
    if table.frame.isna().any(axis=None):
        return ()
    text_names = [name for name in table.frame if table.is_text(name)]
    if any("" in table.frame[name].cat.categories for name in text_names):
        return ()
    markers: set[str] = set()
    for name in text_names:
        if parse_plain_numbers(table, name, missing_markers=()) is not None:
            continue
        text_column = TextColumn(table, name, missing_markers=())
        non_value_texts = text_column.texts[text_column.is_present & ~text_column.is_value]
        column_markers = set(non_value_texts.str.lower()) & NULL_MARKERS
        if column_markers - markers and detect_column_type(text_column) in NUMERIC_TYPES:
            markers |= column_markers
    return tuple(sorted(markers))
