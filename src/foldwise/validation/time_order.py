"""The column that records when each row was observed, and whether the data changes along it."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from foldwise.config.data import DataConfig
from foldwise.data.row_dates import MIN_OBSERVED_FRACTION, is_age_like
from foldwise.errors import InputError
from foldwise.features.encoders import DAYS_PER_YEAR, MIN_DAYS_FOR_MONTH
from foldwise.io.dates import EPOCH_YEAR, SECONDS_PER_DAY, convert_compact_dates
from foldwise.utils.sampling import sample_indices
from foldwise.utils.text import BIRTH_DATE_NAME_PATTERN
from foldwise.validation.measurement import (
    MAX_ROW_COUNT,
    NO_EFFECT,
    SMOOTH_LEAF_SIZE,
    Effect,
    encode_for_trees,
    measure_time_effect,
    predict_targets,
)
from foldwise.validation.rows import LabelledRows, Rows

# Two folds need three periods.
MIN_DISTINCT_TIME_COUNT = 3
MIN_YEAR = 1900
MAX_YEAR = 2100
# The seconds since 1970 from 2001 to 2033, and the milliseconds.
UNIX_TIME_RANGES = frozendict({1: (1e9, 2e9), 1_000: (1e12, 2e12)})
TIME_NAME_PATTERN = re.compile(
    r"time|date|day|week|month|quarter|year|period|season|wave|(\b|_)(t|ts)(\b|_)", re.IGNORECASE
)
ROW_TIME_NAME_PATTERN = re.compile(r"year|date|time|timestamp", re.IGNORECASE)
# A time with such a name is an attribute of the thing observed.
ATTRIBUTE_NAME_PATTERN = re.compile(
    r"buil|blt|construct|remod|renovat|model|manufact|found|establish|vintage|graduat|since|expir|matur|until",
    re.IGNORECASE,
)
# Such years also have long tails. Each inner year of observation must have this fraction of the mean row count.
MIN_RELATIVE_YEAR_SIZE = 0.1
MIN_DATED_FRACTION = 0.5
MIN_LATER_FRACTION = 0.5
MIN_LATER_COUNT = 10
LAST_TIME_QUANTILE = 0.98  # The very last time may be a typing error.
MAX_MEASURED_ORDER_COUNT = 2
# 2024Q1, Q1 2024, 2024-W05, 2023/24 or FY2024
PERIOD_PATTERN = (
    r"(?i:(?:[qhw](?P<before>\d\d?)[-/_ ]?|fy ?)?(?P<year>(?:19|20)\d\d)(?:(?:[-/_ ]?[qhwm]|/)(?P<after>\d\d?))?)"
)
HARMONIC_COUNT = 3


@dataclass(frozen=True)
class TimeOrder:
    """A column that orders the labelled rows in time.

    Attributes
    ----------
    column : str
        Its name.
    values : ndarray of shape (n_samples,)
        Its values, with NaN where they are missing.
    is_date : bool
        Whether it is of type `date`, whose cycles the pipelines use.
    are_new_rows_later : bool or None
        Whether the rows to predict lie at or after the end of the training period; None if that is unknown.
    """

    column: str
    values: np.ndarray
    is_date: bool
    are_new_rows_later: bool | None

    @property
    def codes(self) -> np.ndarray:
        """The rank of each row's time. A missing time counts as the earliest, so its row is never tested."""
        return np.asarray(pd.factorize(self.values, sort=True)[0].clip(0))

    def keep_earliest_rows(self, fraction: float) -> Self:
        """Return a copy in which only the earliest `fraction` of the rows have a time."""
        return replace(self, values=np.where(self.values <= np.nanquantile(self.values, fraction), self.values, np.nan))

    def measure_effect(self, rows: LabelledRows, groups: np.ndarray) -> Effect:
        """Measure how much worse rows are predicted from an earlier period than from their own.

        The pipelines learn weekly and yearly cycles, which are no change. `groups` has a code for each row, from 0.
        """
        dated_indices = np.flatnonzero(~np.isnan(self.values))
        indices = dated_indices[sample_indices(len(dated_indices), MAX_ROW_COUNT, random_state=0)]
        times = self.values[indices]
        if np.ptp(times) == 0:
            return NO_EFFECT
        names = [column.name for column in rows.feature_columns if column.type != "date" and column.name != self.column]
        frame = rows.frame[names].iloc[indices].set_axis(range(len(names)), axis=1)
        targets = rows.targets[indices]
        if not self.is_date:
            return measure_time_effect(frame, targets, times, groups[indices])

        frame = frame.assign(weekday=np.floor(times) % 7, time_of_day=times % 1)
        if np.ptp(times) >= MIN_DAYS_FOR_MONTH:
            targets = targets - _estimate_seasonality(frame, targets, times)
        if np.ptp(times) >= 2 * MIN_DAYS_FOR_MONTH:
            frame = frame.assign(day_of_year=times % DAYS_PER_YEAR)
        return measure_time_effect(frame, targets, times, groups[indices])


def get_configured_time_order(rows: LabelledRows, config: DataConfig, name: str) -> TimeOrder:
    """Return the order by the column `name`, which is the config's `time_by`."""
    if name not in rows.frame:
        raise InputError(f"config: time_by must be a column other than the id and the target, not {name!r}.")
    missing_mask = rows.frame[name].isna()
    if missing_mask.any():
        raise InputError(
            f"{config.train.file}, line {missing_mask.idxmax()}: {name!r} is empty, and `time_by` needs a value in "
            "every labelled row."
        )
    if _get_numbers(rows.frame[name]).isna().any():
        raise InputError(f"config: time_by: {name!r} is neither a date nor a number.")
    return _create_time_order(rows, None, name)


def list_time_columns(rows: LabelledRows, new_rows: Rows | None) -> list[str]:
    """Return the columns that may be a time: by type, values or name, or as the rows to predict lie beyond them."""
    names = []
    for name, column in rows.direct_columns.items():
        values = _get_numbers(rows.frame[name])
        if column.type == "time" or values.notna().mean() < MIN_DATED_FRACTION:
            continue
        has_time_name = column.is_numeric and TIME_NAME_PATTERN.search(name)
        new_values = _get_new_numbers(new_rows, name)
        is_counter = column.is_numeric and len(new_values) >= MIN_LATER_COUNT and new_values.min() > values.max()
        is_time_like = column.type == "date" or has_time_name or _convert_to_days(values) is not None
        if (is_time_like or is_counter) and values.nunique() >= MIN_DISTINCT_TIME_COUNT:
            names.append(name)
    return names


def propose_time_orders(rows: LabelledRows, new_rows: Rows | None) -> list[TimeOrder]:
    """Return the orders to measure, the likeliest first.

    Those are the columns in which the rows to predict are later. Without any, they are the latest column that appears
    to record when a row was observed, and any other that is simply named `date`, `time` or `year`.
    """
    names = list_time_columns(rows, new_rows)
    row_times = _list_row_times(rows, names)
    orders = {name: _create_time_order(rows, new_rows, name) for name in dict.fromkeys([*row_times, *names])}
    later_orders = [order for order in orders.values() if order.are_new_rows_later]
    likely_names = [*row_times[:1], *filter(ROW_TIME_NAME_PATTERN.fullmatch, row_times[1:])]
    return (later_orders or [orders[name] for name in likely_names])[:MAX_MEASURED_ORDER_COUNT]


def _get_numbers(values: pd.Series) -> pd.Series:
    """Return a numeric column itself, or sortable numbers for categories such as "2024Q1", with NaN for others."""
    if values.dtype == float:
        return values
    if not any(character.isdigit() for label in values.cat.categories.tolist() for character in str(label)):
        return pd.Series(np.nan, index=values.index, name=values.name)
    labels = pd.Series(values.cat.categories, dtype="str")
    numbers = pd.to_numeric(labels, errors="coerce").astype(float)
    if labels.head(1).str.fullmatch(PERIOD_PATTERN).all():
        fields = labels.str.extract(f"^{PERIOD_PATTERN}$").astype(float)
        numbers = numbers.fillna(fields["year"] + fields["before"].fillna(fields["after"]).fillna(0) / 100)
    # The code -1 of a missing value selects the appended NaN.
    return pd.Series(np.append(numbers, np.nan)[values.cat.codes], index=values.index, name=values.name)


def _get_new_numbers(new_rows: Rows | None, name: str) -> pd.Series:
    if new_rows is None or name not in new_rows.frame:
        return pd.Series(dtype=float)
    return _get_numbers(new_rows.frame[name]).dropna()


def _create_time_order(rows: LabelledRows, new_rows: Rows | None, name: str) -> TimeOrder:
    values = _get_numbers(rows.frame[name]).to_numpy()
    new_values = _get_new_numbers(new_rows, name)
    are_later = None
    if len(new_values):
        last_time = np.nanquantile(values, LAST_TIME_QUANTILE, method="lower")
        # Rows drawn from the training period reach that time this often.
        expected_fraction = np.mean(values >= last_time)
        fraction = np.mean(new_values >= last_time)
        are_later = bool(fraction - expected_fraction > MIN_LATER_FRACTION * (1 - expected_fraction))
    is_date = name in rows.direct_columns and rows.direct_columns[name].type == "date"
    return TimeOrder(name, values, is_date, are_later)


def _list_row_times(rows: LabelledRows, names: list[str]) -> list[str]:
    """Return the columns that appear to record when a row was observed: complete dates first, and then the latest."""
    sort_keys = {}
    for name in names:
        values = _get_numbers(rows.frame[name])
        is_date = rows.direct_columns[name].type == "date"
        days = values.dropna().to_numpy() if is_date else _convert_to_days(values)
        if days is not None and _is_observation_time(name, days, is_date=is_date):
            sort_keys[name] = (values.notna().mean() >= MIN_OBSERVED_FRACTION, is_date, np.median(days))
    return sorted(sort_keys, key=sort_keys.__getitem__, reverse=True)


def _convert_to_days(values: pd.Series) -> np.ndarray | None:
    """Convert years, 202401, 20240131 or Unix times to days since 1970. Returns None for any other numbers."""
    numbers = values.dropna().to_numpy()
    if numbers.min() >= MIN_YEAR and numbers.max() <= MAX_YEAR:
        return np.asarray((np.floor(numbers) - EPOCH_YEAR) * DAYS_PER_YEAR)
    for compact_dates in (numbers, 100 * numbers + 1):
        if (days := convert_compact_dates(compact_dates)) is not None:
            return days
    for units_per_second, (low, high) in UNIX_TIME_RANGES.items():
        if numbers.min() >= low and numbers.max() <= high and TIME_NAME_PATTERN.search(str(values.name)):
            return np.asarray(numbers / units_per_second / SECONDS_PER_DAY)
    return None


def _is_observation_time(name: str, days: np.ndarray, *, is_date: bool) -> bool:
    """Return whether `days` are times of observation, unlike a car's model year, a birthday or an expiry date."""
    if BIRTH_DATE_NAME_PATTERN.search(name) or ATTRIBUTE_NAME_PATTERN.search(name):
        return False
    _, year_sizes = np.unique(np.round(days / DAYS_PER_YEAR), return_counts=True)
    has_long_tails = not is_date and (year_sizes[1:-1] < MIN_RELATIVE_YEAR_SIZE * year_sizes.mean()).any()
    return not has_long_tails and bool(ROW_TIME_NAME_PATTERN.fullmatch(name) or not is_age_like(days))


def _estimate_seasonality(frame: pd.DataFrame, targets: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Return the yearly cycle of what the features leave unexplained, of the shape of `targets`.

    The two halves of the period may have different seasons. The cycle is fitted together with a linear trend, which it
    therefore leaves in the targets.
    """
    X = encode_for_trees(frame)
    residuals = targets.copy()
    for train, test in KFold(2, shuffle=True, random_state=0).split(X):
        residuals[test] -= predict_targets(X[train], targets[train], X[test], leaf_size=SMOOTH_LEAF_SIZE)
    years = (days - days.mean()) / DAYS_PER_YEAR
    angles = 2 * np.pi * np.outer(years, np.arange(1, HARMONIC_COUNT + 1))
    harmonics = np.hstack([np.sin(angles), np.cos(angles)])
    model = LinearRegression().fit(np.column_stack([years, harmonics]), residuals)
    return np.asarray(harmonics @ model.coef_[:, 1:].T)
