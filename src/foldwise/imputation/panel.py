"""Statistics of a column over the other rows of each row's group, for a table of groups that are observed over time.

No statistic of a row depends on the row's own value or on the order of the rows:

- The row order is never a time. Without times there is only `group_mean`.
- The rows of a group that have the same time form a *time point*. Its value is their mean, or their mode.
- `previous` and `following` are strictly earlier and later. A causal statistic reads strictly earlier times only.
- A tie between categories goes to the smallest code.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from foldwise.data.raw_columns import RAW_GROUP_COLUMN, RAW_TIME_COLUMN
from foldwise.errors import InputError
from foldwise.features.schema import is_date_dtype
from foldwise.io.dates import convert_to_days

__all__ = [
    "RAW_GROUP_COLUMN",
    "RAW_TIME_COLUMN",
    "PanelIndex",
    "PanelStatistics",
    "compute_panel_statistics",
    "compute_running_averages",
    "convert_to_times",
]


def convert_to_times(values: pd.Series) -> np.ndarray:
    """Convert numbers, dates (to days), durations (to days) or ordered categories (to codes) to floats."""
    if is_date_dtype(values.dtype):
        return convert_to_days(values)
    if values.dtype.kind == "m":
        return np.asarray(values / pd.Timedelta(days=1), float)
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        return np.where(values.isna(), np.nan, values.cat.codes)
    try:
        return np.asarray(pd.to_numeric(values.astype(object)).to_numpy(float, na_value=np.nan))
    except TypeError, ValueError:
        raise InputError(f"The time column {values.name!r} must hold numbers, dates or ordered categories.") from None


class TimePoints(NamedTuple):
    """The distinct pairs of a group and a time, sorted by group and then by time.

    Attributes
    ----------
    row_points : ndarray of shape (n_samples,)
        The index of each row's time point; -1 if its group or time is unknown.
    groups, times : ndarray of shape (n_points,)
        The group code and the time of each point.
    """

    row_points: np.ndarray
    groups: np.ndarray
    times: np.ndarray


@dataclass(frozen=True)
class PanelIndex:
    """The group and the time of each row.

    Attributes
    ----------
    groups : ndarray of int of shape (n_samples,)
        The group codes; -1 for an unknown group, whose row has no statistics and enters none.
    times : ndarray of float of shape (n_samples,) or None
        The times. A row whose time is NaN has and enters only the `group_mean` that is not causal.
    """

    groups: np.ndarray
    times: np.ndarray | None = None

    @classmethod
    def from_columns(cls, groups: pd.Series | None, times: pd.Series | None) -> Self | None:
        """Index the raw columns of one table. Without `groups` it is one series; without both, the result is None."""
        time_values = None if times is None else convert_to_times(times)
        if groups is not None:
            return cls(pd.factorize(groups)[0], time_values)
        return None if time_values is None else cls(np.zeros(len(time_values), int), time_values)

    def take(self, indices: np.ndarray | slice) -> Self:
        """Return the index of the rows that `indices` selects."""
        return type(self)(self.groups[indices], None if self.times is None else self.times[indices])

    @cached_property
    def time_points(self) -> TimePoints:
        """The time points, which the statistics of all columns share."""
        times = np.full(len(self.groups), np.nan) if self.times is None else self.times
        known_indices = np.flatnonzero((self.groups >= 0) & ~np.isnan(times))
        order = known_indices[np.lexsort((times[known_indices], self.groups[known_indices]))]
        is_first = (np.diff(self.groups[order], prepend=-1) != 0) | (np.diff(times[order], prepend=np.nan) != 0)
        row_points = np.full(len(self.groups), -1)
        row_points[order] = is_first.cumsum() - 1
        return TimePoints(row_points, self.groups[order[is_first]], times[order[is_first]])


class PanelStatistics(NamedTuple):
    """What the other rows of its group say about each row. Each array has shape (n_samples,), and NaN if unknown.

    Attributes
    ----------
    group_mean : ndarray
        The mean of the observed values, or their mode. If causal and there are times, of those at earlier times.
    previous, following : ndarray
        The value of the nearest earlier and later time point that has one. `following` is NaN if causal.
    interpolated : ndarray
        Linear in time between `previous` and `following`, or the nearer category, or the one that is known. Unless
        causal, the other rows of the row's own time point take precedence.
    previous_distance, following_distance : ndarray
        The positive time differences to `previous` and `following`.
    """

    group_mean: np.ndarray
    previous: np.ndarray
    following: np.ndarray
    interpolated: np.ndarray
    previous_distance: np.ndarray
    following_distance: np.ndarray


def compute_panel_statistics(
    values: np.ndarray, index: PanelIndex, *, is_categorical: bool, causal: bool
) -> PanelStatistics:
    """Compute the statistics of every row, observed or not, from the other rows of its group.

    Parameters
    ----------
    values : ndarray of shape (n_samples,)
        One column, with NaN for missing values.
    index : PanelIndex
        The group and the time of each row.
    is_categorical : bool
        Whether `values` are category codes.
    causal : bool
        Whether a row may read only strictly earlier times. It has no effect without times.

    Returns
    -------
    PanelStatistics
    """
    points = index.time_points
    point_values, simultaneous = _compute_averages(values, points.row_points, is_categorical)
    previous, previous_distance = _find_adjacent_values(point_values, points, side="previous")
    if causal and index.times is not None:
        unknown = np.full(len(values), np.nan)
        running_averages = compute_running_averages(values, points, is_categorical=is_categorical)
        group_mean, _ = _find_adjacent_values(running_averages, points, side="previous")
        return PanelStatistics(group_mean, previous, unknown, previous.copy(), previous_distance, unknown.copy())

    _, group_mean = _compute_averages(values, index.groups, is_categorical)
    following, following_distance = _find_adjacent_values(point_values, points, side="following")
    weights = previous_distance / (previous_distance + following_distance)
    interpolated = previous + (weights > 0.5 if is_categorical else weights) * (following - previous)
    interpolated = np.where(np.isnan(interpolated), np.fmax(previous, following), interpolated)
    interpolated = np.where(np.isnan(simultaneous), interpolated, simultaneous)
    return PanelStatistics(group_mean, previous, following, interpolated, previous_distance, following_distance)


def compute_running_averages(values: np.ndarray, points: TimePoints, *, is_categorical: bool) -> np.ndarray:
    """Return for each time point the mean or mode of its group's `values` up to and including it; NaN if none."""
    observed_mask = ~np.isnan(values) & (points.row_points >= 0)
    row_points = points.row_points[observed_mask]
    point_count = len(points.groups)
    if not is_categorical:
        sums = np.bincount(row_points, values[observed_mask], minlength=point_count)
        counts = np.bincount(row_points, minlength=point_count)
        # One cumulative sum over all groups would carry the rounding errors of each group into the next.
        totals = pd.DataFrame({"sum": sums, "count": counts}).groupby(points.groups).cumsum()
        return np.asarray(totals["sum"] / totals["count"])

    order = row_points.argsort()
    row_points = row_points[order]
    codes = values[observed_mask][order].astype(np.int64)
    category_count = int(codes.max(initial=0)) + 1
    pairs = points.groups[row_points].astype(np.int64) * category_count + codes
    running_counts = pd.Series(pairs).groupby(pairs).cumcount().to_numpy() + 1
    ranks = np.zeros(point_count, np.int64)
    np.maximum.at(ranks, row_points, _encode_ranks(running_counts, codes, category_count))
    return _decode_ranks(pd.Series(ranks).groupby(points.groups).cummax().to_numpy(), category_count)


def _find_adjacent_values(point_values: np.ndarray, points: TimePoints, *, side: str) -> tuple[np.ndarray, np.ndarray]:
    """Return for each row the nearest value on one `side` of its time point in its group, and the time difference."""
    values = np.full(len(points.row_points), np.nan)
    distances = values.copy()
    has_value = ~np.isnan(point_values)
    # The appended -1 is selected before the first point that has a value, and after the last.
    candidates = np.append(np.flatnonzero(has_value), -1)
    counts = has_value.cumsum()
    adjacent_points = candidates[counts - has_value - 1 if side == "previous" else counts]
    is_valid = (adjacent_points >= 0) & (points.groups[adjacent_points] == points.groups)

    row_indices = np.flatnonzero(np.append(is_valid, False)[points.row_points])
    row_points = points.row_points[row_indices]
    values[row_indices] = point_values[adjacent_points[row_points]]
    distances[row_indices] = np.abs(points.times[adjacent_points[row_points]] - points.times[row_points])
    return values, distances


def _compute_averages(values: np.ndarray, labels: np.ndarray, is_categorical: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean or mode of each label's rows, and for each row that of the other rows with its label.

    The results have shapes (labels.max() + 1,) and (n_samples,). The label -1 has no average.
    """
    observed_mask = ~np.isnan(values) & (labels >= 0)
    compute = _compute_modes if is_categorical else _compute_means
    averages, leave_one_out = compute(values[observed_mask], labels[observed_mask], labels.max(initial=-1) + 1)
    row_averages = np.append(averages, np.nan)[labels]
    row_averages[observed_mask] = leave_one_out
    return averages, row_averages


def _compute_means(values: np.ndarray, labels: np.ndarray, label_count: int) -> tuple[np.ndarray, np.ndarray]:
    sums = np.bincount(labels, values, minlength=label_count)
    counts = np.bincount(labels, minlength=label_count)
    other_counts = counts[labels] - 1
    means = sums / np.where(counts > 0, counts, np.nan)
    return means, (sums[labels] - values) / np.where(other_counts > 0, other_counts, np.nan)


def _compute_modes(values: np.ndarray, labels: np.ndarray, label_count: int) -> tuple[np.ndarray, np.ndarray]:
    codes = values.astype(np.int64)
    category_count = int(codes.max(initial=0)) + 1
    _, pair_indices, pair_counts = np.unique(
        labels.astype(np.int64) * category_count + codes, return_inverse=True, return_counts=True
    )
    ranks = _encode_ranks(pair_counts[pair_indices], codes, category_count)
    first_ranks = np.zeros(label_count, np.int64)
    np.maximum.at(first_ranks, labels, ranks)
    is_mode = ranks == first_ranks[labels]
    second_ranks = np.zeros(label_count, np.int64)
    np.maximum.at(second_ranks, labels[~is_mode], ranks[~is_mode])
    # Without one of its rows, the mode has a count that is lower by one, and the second category may win.
    other_ranks = np.where(is_mode, np.maximum(ranks - category_count, second_ranks[labels]), first_ranks[labels])
    return _decode_ranks(first_ranks, category_count), _decode_ranks(other_ranks, category_count)


def _encode_ranks(counts: np.ndarray, codes: np.ndarray, category_count: int) -> np.ndarray:
    """Return integers that order categories by ascending count, and then by descending code."""
    return counts * category_count + (category_count - 1 - codes)


def _decode_ranks(ranks: np.ndarray, category_count: int) -> np.ndarray:
    """Return the code of each rank, or NaN if its count is 0."""
    return np.where(ranks >= category_count, category_count - 1 - ranks % category_count, np.nan)
