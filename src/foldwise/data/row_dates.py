"""Detection of the date columns that may record when a row was observed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import ColumnSchema
from foldwise.utils.text import BIRTH_DATE_NAME_PATTERN

MIN_OBSERVED_FRACTION = 0.8
# Dates with a larger interquartile range behave like an age, as birth dates do: one year is a small step for them.
AGE_LIKE_IQR_DAYS = 3650


def is_age_like(days: np.ndarray) -> bool:
    """Return whether dates, in days since 1970, are spread over decades, as birth dates are."""
    observed_days = days[~np.isnan(days)]
    if not len(observed_days):
        return False
    return bool(np.ptp(np.quantile(observed_days, [0.25, 0.75])) > AGE_LIKE_IQR_DAYS)


def _is_row_date(name: str, days: pd.Series) -> bool:
    is_mostly_observed = days.notna().mean() >= MIN_OBSERVED_FRACTION
    return is_mostly_observed and not is_age_like(days.to_numpy()) and not BIRTH_DATE_NAME_PATTERN.search(name)


def find_row_dates(frame: pd.DataFrame, columns: Mapping[str, ColumnSchema]) -> list[str]:
    """Return the date columns that may record when a row was observed, by ascending median."""
    names = [name for name, column in columns.items() if column.type == "date" and _is_row_date(name, frame[name])]
    return sorted(names, key=lambda name: frame[name].median())
