"""The blocks of rows whose errors the paired tests assume to be independent."""

import numpy as np

MAX_BLOCK_COUNT = 5_000
MIN_PERIOD_COUNT = 6
MAX_PERIOD_COUNT = 24
ROWS_PER_PERIOD = 50


def assign_blocks(
    row_count: int, *, groups: np.ndarray | None = None, times: np.ndarray | None = None
) -> list[np.ndarray]:
    """Return the block of each row, from 0, by its code in `groups` and, if there are `times`, also by period."""
    group_codes = np.arange(row_count)
    if groups is not None:
        _, group_codes = np.unique(groups, return_inverse=True)
    assignments = [group_codes % MAX_BLOCK_COUNT]

    if times is not None:
        period_count = np.clip(row_count // ROWS_PER_PERIOD, MIN_PERIOD_COUNT, MAX_PERIOD_COUNT)
        periods = np.searchsorted(np.sort(times), times) * period_count // row_count
        _, period_codes = np.unique(periods, return_inverse=True)
        assignments.append(period_codes)
    return assignments
