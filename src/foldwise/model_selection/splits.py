"""Splitting rows into training and test sets that respect strata, groups and time."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, StratifiedGroupKFold, StratifiedKFold

from foldwise.errors import InputError
from foldwise.model_selection.blocks import assign_blocks
from foldwise.tasks.task import Task

# StratifiedGroupKFold assigns the groups one by one, which is slow for more than this many.
MAX_GROUPS_FOR_GREEDY_SPLIT = 1_000


class Split(NamedTuple):
    """The row indices of a training set and of its test set."""

    train_indices: np.ndarray
    test_indices: np.ndarray


@dataclass
class Splitter:
    """Splits the labelled rows of a dataset.

    Attributes
    ----------
    task : Task
        The task, which defines the strata.
    y : ndarray of shape (n_samples,)
        The encoded target.
    groups : ndarray of shape (n_samples,) or None
        Group codes. No group has rows in both sets of a split.
    times : ndarray of shape (n_samples,) or None
        Time codes. Every test row is later than the training rows of its split.
    entities : ndarray of shape (n_samples,) or None
        Entity codes, by which the encoders count a category. They do not affect the splits.
    weights : ndarray of shape (n_samples,) or None
        Row weights. They do not affect the splits.
    """

    task: Task
    y: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    entities: np.ndarray | None = None
    weights: np.ndarray | None = None

    @cached_property
    def strata(self) -> np.ndarray:
        """The stratum of each row, of shape (n_samples,)."""
        return self.task.target.get_strata(self.y)

    def split(self, indices: np.ndarray, fold_count: int, seed: int) -> list[Split]:
        """Split the rows at `indices` into stratified folds or, with `times`, into expanding windows.

        Raises
        ------
        InputError
            If there are too few rows, groups or distinct times for `fold_count` folds.
        """
        if self.times is not None:
            quantiles = np.arange(1, fold_count + 1) / (fold_count + 1)
            periods = _assign_periods(self.times[indices], quantiles)
            return [
                self._make_split(indices[periods < period], indices[periods == period])
                for period in range(1, fold_count + 1)
            ]

        strata = self.task.target.get_strata(self.y[indices], min_stratum_size=fold_count)
        groups = None if self.groups is None else self.groups[indices]
        self._check_fold_count(strata, groups, fold_count)
        # scikit-learn warns of a class with fewer rows than folds, which `Folds.get_notices` reports.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            relative_splits = _split_stratified(strata, groups, fold_count, seed)
        return [self._make_split(indices[train], indices[test]) for train, test in relative_splits]

    def get_max_fold_count(self, indices: np.ndarray) -> int:
        """Return the number of folds that the times or the groups of the rows at `indices` allow, but at least 2."""
        max_count = len(indices)
        if self.times is not None:
            max_count = len(np.unique(self.times[indices])) - 1
        elif self.groups is not None:
            max_count = len(np.unique(self.groups[indices]))
        return max(max_count, 2)

    def assign_blocks(self, indices: np.ndarray) -> list[np.ndarray]:
        """Return the result of `assign_blocks` for the rows at `indices`."""
        return assign_blocks(
            len(indices),
            groups=None if self.groups is None else self.groups[indices],
            times=None if self.times is None else self.times[indices],
        )

    def split_holdout(self, fraction: float, seed: int) -> Split:
        """Split all rows into the development set and the holdout set.

        The holdout set is the latest `fraction` of the rows, that fraction of the groups, or that fraction of each
        stratum. It is empty if `fraction` is 0.
        """
        indices = np.arange(len(self.y))
        if not fraction:
            return Split(indices, indices[:0])
        holdout_mask = self._select_holdout(fraction, np.random.default_rng(seed))
        return self._make_split(indices[~holdout_mask], indices[holdout_mask])

    def _select_holdout(self, fraction: float, rng: np.random.Generator) -> np.ndarray:
        if self.times is not None:
            return np.asarray(_assign_periods(self.times, np.array([1 - fraction])) == 1)
        if self.groups is not None:
            shuffled_groups = rng.permutation(np.unique(self.groups))
            return np.isin(self.groups, shuffled_groups[: round(fraction * len(shuffled_groups))])
        holdout_mask = np.zeros(len(self.y), bool)
        for stratum in np.unique(self.strata):
            shuffled_indices = rng.permutation(np.flatnonzero(self.strata == stratum))
            holdout_mask[shuffled_indices[: round(fraction * len(shuffled_indices))]] = True
        return holdout_mask

    def _check_fold_count(self, strata: np.ndarray, groups: np.ndarray | None, fold_count: int) -> None:
        max_fold_count = int(np.bincount(strata).max())
        unit = self.task.target.fold_unit
        if groups is not None:
            max_fold_count = min(max_fold_count, len(np.unique(groups)))
            unit = f"groups, and as many {unit}"
        if max_fold_count < fold_count:
            raise InputError(
                f"{fold_count} folds need at least {fold_count} {unit}; there are {max_fold_count}. Lower `folds`."
            )

    def _make_split(self, train_indices: np.ndarray, test_indices: np.ndarray) -> Split:
        """Drop the training rows whose group is in the test set, and check that neither set is empty."""
        if self.groups is not None:
            train_indices = train_indices[~np.isin(self.groups[train_indices], self.groups[test_indices])]
        if len(train_indices) == 0 or len(test_indices) == 0:
            raise InputError(
                f"Empty split: {len(train_indices):,} training rows, {len(test_indices):,} test rows. "
                "Lower `folds` or `holdout`, or check `group_by`: no group may span all of `time_by`."
            )
        return Split(train_indices.astype(np.int32), test_indices.astype(np.int32))


def _split_stratified(
    strata: np.ndarray, groups: np.ndarray | None, fold_count: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the training and test indices into `strata` of each fold, with each group in one set."""
    k_fold = StratifiedKFold(fold_count, shuffle=True, random_state=seed)
    if groups is None:
        return list(k_fold.split(strata, strata))

    unique_groups, group_codes = np.unique(groups, return_inverse=True)
    if len(unique_groups) <= MAX_GROUPS_FOR_GREEDY_SPLIT:
        group_k_fold = StratifiedGroupKFold(fold_count, shuffle=True, random_state=seed)
        return list(group_k_fold.split(strata, strata, group_codes))

    # With this many groups a random assignment balances the fold sizes, so the groups themselves are split.
    group_strata = _get_rarest_stratum_per_group(strata, group_codes)
    fold_by_group = np.empty(len(group_strata), int)
    for fold_index, (_, test_groups) in enumerate(k_fold.split(group_strata, group_strata)):
        fold_by_group[test_groups] = fold_index
    return list(PredefinedSplit(fold_by_group[group_codes]).split())


def _get_rarest_stratum_per_group(strata: np.ndarray, group_codes: np.ndarray) -> np.ndarray:
    """Return a code for the rarest stratum among each group's rows, of shape (n_groups,)."""
    stratum_sizes = np.bincount(strata)
    codes_ordered_by_size = stratum_sizes[strata] * len(stratum_sizes) + strata
    return np.asarray(pd.Series(codes_ordered_by_size).groupby(group_codes).min())


def _assign_periods(times: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Cut rows into consecutive, non-empty periods. Rows with equal times are in the same period.

    Parameters
    ----------
    times : ndarray of shape (n_samples,)
        The time of each row.
    quantiles : ndarray of shape (n_periods - 1,)
        The approximate fraction of the rows before each boundary.

    Returns
    -------
    ndarray of shape (n_samples,)
        Each row's period, from 0.
    """
    unique_times, time_indices, row_counts = np.unique(times, return_inverse=True, return_counts=True)
    period_count = len(quantiles) + 1
    if len(unique_times) < period_count:
        raise InputError(
            f"`time_by` has {len(unique_times)} distinct values, but {period_count} are needed. Lower `folds`."
        )
    midpoint_ranks = row_counts.cumsum() - row_counts / 2
    boundaries = np.searchsorted(midpoint_ranks, quantiles * len(times))

    # Move the boundaries so that every period has at least one distinct time.
    min_boundaries = np.arange(1, period_count)
    shifts = np.maximum.accumulate(boundaries - min_boundaries).clip(0, len(unique_times) - period_count)
    return np.searchsorted(min_boundaries + shifts, time_indices, side="right")
