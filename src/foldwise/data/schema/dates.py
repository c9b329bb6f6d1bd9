"""Parsing of date columns: the order of day and month, two-digit years and sentinel dates."""

import datetime

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.text_column import TextColumn
from foldwise.io.dates import (
    SENTINEL_DATE_PATTERN,
    convert_days_to_years,
    convert_to_days,
    extract_two_digit_years,
    parse_dates,
)
from foldwise.utils.text import BIRTH_DATE_NAME_PATTERN

MIN_YEAR = 1000
MAX_YEAR = 2500
# A stored date before the first of these years, or from the second on, is a sentinel for "no start" or "no end".
MIN_NON_SENTINEL_YEAR = 2
FIRST_SENTINEL_YEAR = 2999

YEARS_PER_CENTURY = 100
# How many years from now a range of two-digit years may start, and may end without being ambiguous.
MAX_YEARS_AHEAD_AT_START = 5
MAX_YEARS_AHEAD_AT_END = 15


def exclude_sentinel_dates(text_column: TextColumn) -> pd.Series:
    """Mark sentinel dates such as 9999-12-31 as missing in `text_column.is_value`, and return their raw texts."""
    is_sentinel = text_column.is_value & text_column.texts.str.fullmatch(SENTINEL_DATE_PATTERN).to_numpy()
    text_column.is_value = text_column.is_value & ~is_sentinel
    return text_column.raw_texts[is_sentinel]


def detect_day_first(text_column: TextColumn, column: ColumnSchema) -> bool | None:
    """Return whether the day precedes the month, or None if no value depends on it.

    Raises an error if the texts contradict the order in `column`, or if neither determines it.
    """
    days_by_order = {
        day_first: parse_dates(text_column.texts, day_first=day_first, latest_year=column.latest_year)
        for day_first in (True, False)
    }
    detected_order = text_column.select_format(days_by_order)
    is_ambiguous = text_column.find_ambiguous(days_by_order)
    if column.day_first is None:
        if detected_order is None and is_ambiguous.any():
            text_column.raise_invalid(
                is_ambiguous,
                f"can be read in two ways. Write it as 2024-01-31, or train with `columns: {{{column.name}: "
                "{day_first: true}}`, or false.",
            )
        return detected_order
    if detected_order not in (None, column.day_first):
        expected_part = "day" if column.day_first else "month"
        actual_part = "month" if column.day_first else "day"
        text_column.raise_invalid(
            is_ambiguous & np.isnan(days_by_order[column.day_first]),
            f"has the {actual_part} first, but this column has the {expected_part} first. Use that order, or the "
            "format 2024-01-31.",
        )
    return column.day_first


def parse_date_texts(text_column: TextColumn, column: ColumnSchema) -> np.ndarray:
    """Parse the distinct texts of a `date` column to days since 1970. Returns shape (n_texts,), NaN where invalid."""
    day_first = bool(detect_day_first(text_column, column))
    days = parse_dates(text_column.texts, day_first=day_first, latest_year=column.latest_year)
    years = convert_days_to_years(days)
    is_out_of_range = text_column.is_value & ((years < MIN_YEAR) | (years > MAX_YEAR))
    if is_out_of_range.any():
        text_column.raise_invalid(
            is_out_of_range, f"has a year outside {MIN_YEAR} to {MAX_YEAR}. Correct it, or add it to `missing`."
        )
    return days


def convert_stored_dates(dates: pd.Series) -> np.ndarray:
    """Convert the dates of a typed source to days since 1970, with NaN for sentinel dates."""
    days = convert_to_days(dates)
    years = convert_days_to_years(days)
    is_sentinel = (years < MIN_NON_SENTINEL_YEAR) | (years >= FIRST_SENTINEL_YEAR)
    return np.where(is_sentinel, np.nan, days)


def infer_latest_year(text_column: TextColumn, column: ColumnSchema) -> int:
    """Return the latest year that a two-digit year in the column can denote.

    The years are assigned to the shortest range that covers them. That range starts in the past or the near future;
    for birth dates it also ends in the past.
    """
    two_digit_years = extract_two_digit_years(text_column.texts).where(text_column.is_value)
    distinct_years = np.unique(two_digit_years.dropna()).astype(int)
    if not len(distinct_years):
        return column.latest_year

    # The years lie on a circle of 100. The shortest range starts after the largest step between two of them.
    steps = np.diff(distinct_years, append=distinct_years[0] + YEARS_PER_CENTURY)
    two_digit_start = distinct_years[(steps.argmax() + 1) % len(distinct_years)]
    span = YEARS_PER_CENTURY - steps.max()

    current_year = datetime.date.today().year
    is_birth_date = bool(BIRTH_DATE_NAME_PATTERN.search(column.name))
    max_start_year = current_year - span if is_birth_date else current_year + MAX_YEARS_AHEAD_AT_START
    start_year = max_start_year - (max_start_year - two_digit_start) % YEARS_PER_CENTURY
    end_year = start_year + span
    is_century_ambiguous = end_year > current_year + MAX_YEARS_AHEAD_AT_END
    if is_century_ambiguous:
        text_column.raise_invalid(
            (two_digit_years == end_year % YEARS_PER_CENTURY).to_numpy(),
            f"may be in {end_year} or in {end_year - YEARS_PER_CENTURY}. Set `columns: {{{column.name}: "
            f"{{latest_year: {end_year}}}}}`, or {current_year}.",
        )
    latest_year = int(end_year + steps.max() // 2)
    return min(latest_year, current_year) if is_birth_date else latest_year


def compute_centered_latest_year(days: pd.Series) -> int:
    """Return the last year of the century that is centered on the range of `days`."""
    year_range = convert_days_to_years(np.array([days.min(), days.max()]))
    return int(year_range.mean()) + YEARS_PER_CENTURY // 2
