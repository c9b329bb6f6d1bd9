"""Detection of missing-value codes among numbers, such as -200 or 9999, by being frequent and far from the rest."""

import itertools
from collections.abc import Collection

import numpy as np

from foldwise.config.data import DataConfig
from foldwise.config.tables import ColumnConfig
from foldwise.errors import AmbiguousInputError

# How many codes each end of a column may have, as in -9, -8 and -7.
MAX_CODES_PER_END = 3
MIN_REGULAR_VALUE_COUNT = 2
MIN_ROW_COUNT = 2
MIN_ROW_FRACTION = 0.001
# The range of the regular values excludes this fraction of them at the end opposite to the code.
TRIMMED_FRACTION = 0.01

# Far in any column: by this many ranges of the regular values, and by this many of their mean steps.
MIN_FAR_RANGE_COUNT = 5
MIN_FAR_STEP_COUNT = 20

# A spike is this many times as frequent as its nearest regular values, in a column with many distinct ones.
MIN_SPIKE_RATIO = 3
MIN_SPIKE_ROW_COUNT = 5
MIN_DISTINCT_COUNT_FOR_SPIKE = 20
NEIGHBOR_COUNT = 5
# A spike is far by this many ranges, and by this many steps between those neighbors. A cap adjoins them instead.
MIN_SPIKE_RANGE_COUNT = 0.5
MIN_SPIKE_STEP_COUNT = 10


def find_sentinels(values: np.ndarray, valid_values: Collection[float] = ()) -> list[float]:
    """Return the values at either end of a column that seem to be codes, in ascending order.

    Zero is never one, since many quantities are either zero or large.

    Parameters
    ----------
    values : ndarray of shape (n_samples,)
        The column, with NaN for a missing value.
    valid_values : collection of float
        Values that the user has declared to be real.
    """
    observed = values[~np.isnan(values)]
    distinct_values, counts = np.unique(observed[~np.isin(observed, list(valid_values))], return_counts=True)
    is_candidate = (counts >= max(MIN_ROW_COUNT, MIN_ROW_FRACTION * len(observed))) & (distinct_values != 0)
    max_low_count = int(np.cumprod(is_candidate[:MAX_CODES_PER_END]).sum())
    max_high_count = int(np.cumprod(is_candidate[::-1][:MAX_CODES_PER_END]).sum())
    # One code hides another by widening the range, so the largest sets are tried first.
    code_counts = itertools.product(range(max_low_count + 1), range(max_high_count + 1))
    for low_count, high_count in sorted(code_counts, key=sum, reverse=True):
        regular = slice(low_count, len(distinct_values) - high_count)
        if regular.stop - regular.start < max(MIN_REGULAR_VALUE_COUNT, low_count + high_count):
            continue
        indices = [*range(low_count), *range(regular.stop, len(distinct_values))]
        if all(
            _is_sentinel(distinct_values[index], counts[index], distinct_values[regular], counts[regular])
            for index in indices
        ):
            return [float(distinct_values[index]) for index in indices]
    return []


def _is_sentinel(value: float, count: int, regular_values: np.ndarray, regular_counts: np.ndarray) -> bool:
    """Return whether `value`, which `count` rows have, is a code beside the sorted distinct `regular_values`."""
    direction = 1 if value < regular_values[0] else -1
    neighbors = regular_values[::direction][:NEIGHBOR_COUNT]
    neighbor_counts = regular_counts[::direction][:NEIGHBOR_COUNT]
    distance = abs(value - neighbors[0])
    trimmed_count = int(TRIMMED_FRACTION * len(regular_values))
    regular_range = abs(regular_values[::direction][-1 - trimmed_count] - neighbors[0])
    mean_step = regular_range / (len(regular_values) - 1)
    if distance > max(MIN_FAR_RANGE_COUNT * regular_range, MIN_FAR_STEP_COUNT * mean_step):
        return True

    has_opposite_sign = value <= -1 and regular_values[0] >= 0
    if has_opposite_sign and distance > regular_range > mean_step:
        return True
    if len(regular_values) < MIN_DISTINCT_COUNT_FOR_SPIKE:
        return False
    is_detached = distance > MIN_SPIKE_STEP_COUNT * np.abs(np.diff(neighbors)).mean()
    if count < MIN_SPIKE_RATIO * np.median(neighbor_counts):
        return bool(has_opposite_sign and is_detached and count >= MIN_SPIKE_RATIO)
    is_far = is_detached and distance > MIN_SPIKE_RANGE_COUNT * regular_range
    return bool(has_opposite_sign or (is_far and count >= MIN_SPIKE_ROW_COUNT))


def describe_sentinels(column_name: str, sentinel_texts: Collection[str], row_count: int) -> str:
    """Return the sentences that name the codes, which `row_count` rows have, and the key that declares them missing."""
    return (
        f"In {column_name!r}, {' and '.join(sentinel_texts)} looks like a missing-value code: it is far from the other "
        f"values, and {row_count:,} rows have it. If so, set `columns: {{{column_name}: {{missing: "
        f"[{', '.join(sentinel_texts)}]}}}}`."
    )


def describe_sentinel_numbers(column_name: str, values: np.ndarray, valid_values: Collection[float]) -> str | None:
    """Return a message on the codes among `values`, with the key for either case, or None if there are none."""
    sentinels = find_sentinels(values, valid_values)
    if not sentinels:
        return None
    texts = [f"{sentinel:.15g}" for sentinel in sentinels]
    description = describe_sentinels(column_name, texts, row_count=int(np.isin(values, sentinels).sum()))
    return f"{description} If it is a real value, set `valid_values: [{', '.join(texts)}]` there instead."


def check_target_sentinels(values: np.ndarray, config: DataConfig) -> None:
    """Raise `AmbiguousInputError` if the target's `values` include a code, which would distort every score."""
    valid_values = config.columns.get(config.target, ColumnConfig()).valid_values
    message = describe_sentinel_numbers(config.target, values, valid_values)
    if message:
        raise AmbiguousInputError(message)
