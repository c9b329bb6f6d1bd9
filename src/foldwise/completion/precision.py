"""Rounding imputed values to the resolution of a column's observed values."""

import numpy as np
import pandas as pd

from foldwise.completion.columns import ParsedColumn
from foldwise.data.schema.columns import HOURS_UNIT
from foldwise.io.dates import (
    HOURS_PER_DAY,
    SECONDS_PER_DAY,
    SECONDS_PER_HOUR,
    convert_days_to_dates,
    convert_to_days,
)

SIGNIFICANT_DIGITS = 13
MAX_DECIMALS = 30
# A day, an hour, a minute and a second.
TIME_STEP_SECONDS = (SECONDS_PER_DAY, SECONDS_PER_HOUR, 60, 1)
TIME_TOLERANCE_SECONDS = 1e-4
HALF_MONTH = pd.Timedelta(days=15)


def has_whole_numbers(column: ParsedColumn) -> bool:
    """Return whether the column is of numbers, and all its training values are whole."""
    return column.schema.type == "number" and bool((column.training_values.dropna() % 1 == 0).all())


def round_to_resolution(column: ParsedColumn, values: np.ndarray) -> np.ndarray:
    """Round `values` to whole numbers, months, days, hours, minutes or seconds, if all training values are such."""
    if not column.schema.is_numeric:
        return values
    observed_values = column.training_values.dropna().to_numpy()
    if column.schema.type == "date":
        return _round_dates(values, observed_values)
    if column.schema.unit == HOURS_UNIT:
        hours = _round_times(values, observed_values, SECONDS_PER_HOUR)
        return hours % HOURS_PER_DAY if column.schema.type == "time" else hours
    # Adding zero removes the sign of -0.0.
    return np.rint(values) + 0.0 if has_whole_numbers(column) else values


def _round_times(values: np.ndarray, observed_values: np.ndarray, seconds_per_unit: int) -> np.ndarray:
    observed_seconds = observed_values * seconds_per_unit
    for step in TIME_STEP_SECONDS:
        remainders = observed_seconds - np.rint(observed_seconds / step) * step
        if (np.abs(remainders) < TIME_TOLERANCE_SECONDS).all():
            return np.asarray(np.rint(values * seconds_per_unit / step) * step / seconds_per_unit)
    return values


def _round_dates(days: np.ndarray, observed_days: np.ndarray) -> np.ndarray:
    observed_dates = convert_days_to_dates(observed_days)
    if not observed_dates.is_normalized or not observed_dates.is_month_start.all():
        return _round_times(days, observed_days, SECONDS_PER_DAY)
    month_starts = (convert_days_to_dates(days) + HALF_MONTH).to_period("M").to_timestamp()
    return convert_to_days(pd.Series(month_starts))


def count_decimals(column: ParsedColumn) -> int:
    """Return the number of decimals that the training values need, apart from floating-point error."""
    values = column.training_values.dropna().to_numpy()
    for decimal_count in range(MAX_DECIMALS):
        if np.allclose(values.round(decimal_count), values, rtol=10.0**-SIGNIFICANT_DIGITS, atol=0):
            return decimal_count
    return MAX_DECIMALS
