"""Dates and durations that arrive in another unit than in training, such as the bare numbers of JSON."""

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import HOURS_UNIT, ColumnSchema
from foldwise.data.schema.dates import YEARS_PER_CENTURY
from foldwise.errors import AmbiguousInputError
from foldwise.io.dates import DAYS_PER_YEAR, SECONDS_PER_DAY, SECONDS_PER_HOUR, convert_days_to_years
from foldwise.io.durations import parse_durations
from foldwise.io.table import Table

SECONDS_BY_UNIT = frozendict(seconds=1.0, milliseconds=1e-3, microseconds=1e-6, nanoseconds=1e-9)
# Smaller numbers are counts or years. As seconds since 1970, this is in 1973.
MIN_EPOCH_MAGNITUDE = 1e8
# The unit of epoch numbers is the largest in which their median lies this near to 1970.
MAX_EPOCH_DAYS = 130 * DAYS_PER_YEAR
# Fewer durations may differ from the training median by chance, by more than two adjacent units do.
MIN_UNIT_SAMPLE_SIZE = 10


def convert_epoch_numbers(numbers: np.ndarray, column: ColumnSchema) -> np.ndarray:
    """Convert seconds, or a smaller unit, since 1970 to days. All are NaN if the numbers are too small or large."""
    magnitudes = np.abs(numbers[~np.isnan(numbers)])
    median_magnitude = np.median(magnitudes) if magnitudes.size else 0
    for unit, unit_seconds in SECONDS_BY_UNIT.items():
        if not MIN_EPOCH_MAGNITUDE <= median_magnitude < MAX_EPOCH_DAYS * SECONDS_PER_DAY / unit_seconds:
            continue
        days = np.asarray(numbers * unit_seconds / SECONDS_PER_DAY)
        # The milliseconds of a date near 1970 are small enough to pass for seconds.
        years_before_latest = column.latest_year - np.nanmedian(convert_days_to_years(days))
        if unit != "seconds" or 0 <= years_before_latest <= YEARS_PER_CENTURY:
            return days
    return np.full(len(numbers), np.nan)


def convert_duration_numbers(numbers: np.ndarray, column: ColumnSchema) -> tuple[np.ndarray, str]:
    """Convert the bare numbers of a duration column to hours, from the unit that brings them nearest to training.

    Returns
    -------
    hours : ndarray of shape (len(numbers),)
    unit : str
        The name of that unit. For a few numbers it is hours, or the milliseconds that pandas writes.
    """
    magnitudes = np.abs(numbers)
    magnitudes = magnitudes[magnitudes > 0]
    if column.median_hours is None or not magnitudes.size:
        return numbers, "hours"
    seconds_by_unit = {"hours": SECONDS_PER_HOUR, **SECONDS_BY_UNIT}
    units = list(seconds_by_unit) if magnitudes.size >= MIN_UNIT_SAMPLE_SIZE else ["hours", "milliseconds"]
    expected_unit_seconds = column.median_hours * SECONDS_PER_HOUR / np.median(magnitudes)
    unit = min(units, key=lambda name: abs(np.log(seconds_by_unit[name] / expected_unit_seconds)))
    return numbers * seconds_by_unit[unit] / SECONDS_PER_HOUR, unit


def convert_stored_durations(table: Table, column: ColumnSchema) -> np.ndarray:
    """Convert the durations of a typed source to the unit of `column`, and raise an error if that is no time unit."""
    hours = table.frame[column.name].dt.total_seconds().to_numpy(float) / SECONDS_PER_HOUR
    if column.unit == HOURS_UNIT:
        return np.asarray(hours)
    [hours_per_unit] = parse_durations(pd.Series([f"1 {column.unit}"], dtype="str"))
    if np.isnan(hours_per_unit):
        raise AmbiguousInputError(
            f"{table.name}: {column.name!r} has durations, but had numbers without a time unit in training. "
            "Pass numbers in the unit of training."
        )
    return np.asarray(hours / hours_per_unit)
