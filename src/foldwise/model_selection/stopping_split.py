"""Which tables are large enough for early stopping, and which training rows validate it."""

from contextlib import suppress

import numpy as np
import pandas as pd

from foldwise.boosting.early_stopping import VALIDATION_FOLD_COUNT, draw_validation_mask
from foldwise.errors import InputError
from foldwise.model_selection.splits import Splitter
from foldwise.pipeline.context import LargeTable

# On a smaller table a tenth of the rows gives a noisy stopping point, and the registry's fixed sizes suit it.
MIN_LARGE_ROW_COUNT = 6_000
# The same holds if fewer rows than this differ from the most frequent value of the target.
MIN_MINORITY_ROW_COUNT = 500
# The validation set grows, up to one of MIN_FOLD_COUNT folds, until it has this many such rows. With fewer, the number
# of rounds differs severalfold between the folds.
VALIDATION_MINORITY_ROW_COUNT = 300
MIN_FOLD_COUNT = 3


def describe_large_table(splitter: Splitter) -> LargeTable | None:
    """Return the properties of the labelled rows, or None if they are too few for early stopping."""
    row_count = len(splitter.y)
    if row_count < MIN_LARGE_ROW_COUNT:
        return None
    if _count_minority_rows(splitter.y) < MIN_MINORITY_ROW_COUNT:
        return None
    return LargeTable(row_count=row_count, is_time_ordered=splitter.times is not None)


def select_validation_rows(splitter: Splitter, train_indices: np.ndarray, seed: int) -> np.ndarray:
    """Return the mask of a tenth to a third of the rows at `train_indices`: whole groups, and the latest rows."""
    fold_count = _count_minority_rows(splitter.y[train_indices]) // VALIDATION_MINORITY_ROW_COUNT
    fold_count = int(np.clip(fold_count, MIN_FOLD_COUNT, VALIDATION_FOLD_COUNT))
    if splitter.groups is not None or splitter.times is not None:
        with suppress(InputError):  # The rows have a single group or time, and so can only be split at random.
            splits = splitter.split(train_indices, min(fold_count, splitter.get_max_fold_count(train_indices)), seed)
            return ~np.isin(train_indices, splits[-1].train_indices)
    return draw_validation_mask(len(train_indices), seed, fold_count)


def _count_minority_rows(y: np.ndarray) -> int:
    return int(len(y) - pd.Series(y).value_counts().max())
