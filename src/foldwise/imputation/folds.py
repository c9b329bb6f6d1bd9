"""Folds for measuring a column's imputation, which hide together the values that go missing together.

A value that is masked alone keeps its neighbors in time, its group and its duplicates. If the missing values do not,
its error says nothing about theirs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.imputation.panel import PanelIndex

FOLD_COUNT = 5
# Missing values come in runs if these are this many times as long as those of values that are missing at random.
MIN_RUN_LENGTH_RATIO = 2.0
# Keys go missing as a whole if missing values lack an observed one of their key this much more often than others.
MIN_ISOLATED_SHARE = 0.2
MIN_Z_SCORE = 3.0
# A nominal feature with fewer categories is no key.
MIN_KEY_CATEGORY_COUNT = 10
# Each key is tested for each feature, so only this many are: those with the most categories.
MAX_KEY_COUNT = 100


class ColumnFolds(NamedTuple):
    """The fold of each row in `indices`, and whether the folds consist of runs or keys rather than single rows."""

    indices: np.ndarray
    is_clustered: bool


class FoldSampler:
    """Draws folds for the columns of one table.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The table.
    nominal_indices : sequence of int
        Its nominal features. Those with many categories may be keys, like the group.
    panel : PanelIndex or None
        The group and time of each row. Without times, runs are those of the row order.
    """

    def __init__(self, matrix: np.ndarray, nominal_indices: Sequence[int], panel: PanelIndex | None) -> None:
        self.matrix = matrix
        self.order = np.arange(len(matrix))
        if panel is not None and panel.times is not None:
            self.order = np.lexsort((panel.times, panel.groups))
        self.group_keys = [] if panel is None else [panel.groups]
        codes = {index: pd.factorize(matrix[:, index])[0] for index in nominal_indices}
        key_indices = [index for index, keys in codes.items() if keys.max() + 1 >= MIN_KEY_CATEGORY_COUNT]
        key_indices.sort(key=lambda index: -codes[index].max())
        self.feature_keys = {index: codes[index] for index in sorted(key_indices[:MAX_KEY_COUNT])}
        self.row_hashes = np.zeros(len(matrix), np.uint64)
        for index in range(matrix.shape[1]):
            self.row_hashes += self._hash_column(index)

    def draw_folds(self, feature_index: int, default_folds: np.ndarray, rng: np.random.Generator) -> ColumnFolds:
        """Return the folds of a feature: `default_folds`, except where its missing values are clustered."""
        is_missing = np.isnan(self.matrix[:, feature_index])
        if is_missing.all() or not is_missing.any():
            return ColumnFolds(default_folds, is_clustered=False)
        folds = default_folds.copy()
        run_lengths = _find_long_runs(is_missing[self.order])
        if len(run_lengths):
            folds[self.order] = _draw_run_folds(run_lengths, len(folds), rng)

        duplicate_keys, _ = pd.factorize(self.row_hashes - self._hash_column(feature_index))
        feature_keys = [keys for index, keys in self.feature_keys.items() if index != feature_index]
        for keys in [duplicate_keys, *feature_keys, *self.group_keys]:
            _assign_whole_keys(folds, keys, is_missing, rng)
        if len(np.unique(folds[~is_missing])) < 2:
            return ColumnFolds(default_folds, is_clustered=False)
        return ColumnFolds(folds, is_clustered=not np.array_equal(folds, default_folds))

    def _hash_column(self, index: int) -> np.ndarray:
        return np.asarray(pd.util.hash_array(self.matrix[:, index]) * np.uint64(2 * index + 1))


def _find_long_runs(is_missing: np.ndarray) -> np.ndarray:
    """Return the lengths of all runs of missing values if chance does not explain them, and otherwise none."""
    edges = np.flatnonzero(np.diff(is_missing, prepend=False, append=False))
    run_lengths = edges[1::2] - edges[::2]
    missing_rate = is_missing.mean()
    # Both are the length of the run of an average missing value.
    mean_length = np.average(run_lengths, weights=run_lengths)
    expected_length = (1 + missing_rate) / (1 - missing_rate)
    return run_lengths if mean_length > MIN_RUN_LENGTH_RATIO * expected_length else run_lengths[:0]


def _draw_run_folds(run_lengths: np.ndarray, row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Cut the rows into runs of random `run_lengths`, and give each `FOLD_COUNT` consecutive runs different folds."""
    max_length = -(-row_count // FOLD_COUNT)
    run_ends = rng.choice(run_lengths.clip(max=max_length), row_count).cumsum()
    run_indices = np.searchsorted(run_ends, np.arange(row_count), side="right")
    cycle_count = int(run_indices[-1]) // FOLD_COUNT + 1
    run_folds = rng.permuted(np.tile(np.arange(FOLD_COUNT), (cycle_count, 1)), axis=1)
    return np.asarray(run_folds.ravel()[run_indices])


def _assign_whole_keys(folds: np.ndarray, keys: np.ndarray, is_missing: np.ndarray, rng: np.random.Generator) -> None:
    """Move all rows of some `keys` into one fold, so that as many masked as missing values lack their key's others."""
    has_key = keys >= 0
    is_observed = has_key & ~is_missing
    if not is_observed.any() or not (has_key & is_missing).any():
        return
    observed_counts = np.bincount(keys[is_observed], minlength=keys.max() + 1)
    observed_rate = np.mean(observed_counts[keys[is_observed]] > 1)
    is_accompanied = observed_counts[keys[has_key & is_missing]] > 0
    deficit = observed_rate - is_accompanied.mean()
    standard_error = np.sqrt(observed_rate * (1 - observed_rate) / len(is_accompanied))
    if deficit <= max(MIN_ISOLATED_SHARE * observed_rate, MIN_Z_SCORE * standard_error):
        return
    observed_keys = rng.permutation(np.flatnonzero(observed_counts))
    selected_keys = observed_keys[: round(deficit / observed_rate * len(observed_keys))]
    key_folds = np.full(len(observed_counts), -1)
    key_folds[selected_keys] = np.arange(len(selected_keys)) % FOLD_COUNT
    is_moved = has_key & (key_folds[keys] >= 0)
    folds[is_moved] = key_folds[keys[is_moved]]
