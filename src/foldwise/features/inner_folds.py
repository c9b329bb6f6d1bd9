"""Folds within the training rows, for cross-fitted target encoding. They respect groups and time."""

from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.data.anonymity import resolve_entities
from foldwise.features.row_metadata import WEIGHT_COLUMN, get_row_metadata
from foldwise.utils.weights import scale_to_unit_mean

# A pipeline receives only X and y, so groups, times and entities are passed as columns of X.
GROUP_COLUMN = "(group)"
TIME_COLUMN = "(time)"
ENTITY_COLUMN = "(entity)"

INNER_FOLD_COUNT = 5
INNER_PERIOD_COUNT = 10


class InnerFolds:
    """Random folds of whole groups or, if the rows have times, an expanding window over periods.

    Parameters
    ----------
    X : DataFrame
        Training rows, optionally with the columns `GROUP_COLUMN`, `TIME_COLUMN`, `ENTITY_COLUMN` and `WEIGHT_COLUMN`.
    random_state : int or None
        Seed of the assignment of groups to folds.

    Attributes
    ----------
    groups : ndarray of shape (n_samples,)
        Group code of each row. Without a group column every row is its own group.
    entities : ndarray of shape (n_samples,)
        Entity code of each row. Without an entity column the groups serve as entities.
    weights : ndarray of shape (n_samples,) or None
        Weight of each row, with mean 1.
    """

    def __init__(self, X: pd.DataFrame, random_state: int | None) -> None:
        if GROUP_COLUMN in X:
            self.groups, _ = pd.factorize(X[GROUP_COLUMN])
        else:
            self.groups = np.arange(len(X))
        if ENTITY_COLUMN in X:
            self.entities, _ = pd.factorize(X[ENTITY_COLUMN])
        else:
            self.entities = resolve_entities(self.groups, len(X))
        self.times = X.get(TIME_COLUMN)
        weights = get_row_metadata(X, WEIGHT_COLUMN)
        self.weights = None if weights is None else scale_to_unit_mean(weights)
        self.random_state = random_state

    def is_nested(self, values: pd.Series) -> bool:
        """Return whether `values` repeat, but each within one group, so that no fold shares a category with another."""
        if self.groups.max() + 1 == len(self.groups):
            return False
        group_counts = pd.Series(self.groups).groupby(values.array, observed=True).nunique()
        return bool(len(group_counts) < values.count() and group_counts.max() == 1)

    def remove_groups(self) -> InnerFolds:
        """Return folds of the same rows in which every row is its own group."""
        X = pd.DataFrame(index=range(len(self.groups))) if self.times is None else self.times.to_frame()
        folds = InnerFolds(X, self.random_state)
        folds.weights = self.weights
        return folds

    @property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Training and test indices of each fold, as the `cv` parameter of scikit-learn takes them.

        scikit-learn requires training rows, so a fold without any trains on its test rows. The caller must discard the
        results for those rows, which are `cold_start_indices`.
        """
        splits = []
        for train_mask, test_mask in self._masks:
            test_indices = np.flatnonzero(test_mask)
            train_indices = np.flatnonzero(train_mask) if train_mask.any() else test_indices
            splits.append((train_indices, test_indices))
        return splits

    @property
    def cold_start_indices(self) -> np.ndarray:
        """Indices of the rows whose fold has no training rows, such as those of the first period."""
        indices = [*np.flatnonzero(test_mask) for train_mask, test_mask in self._masks if not train_mask.any()]
        return np.array(indices, int)

    @cached_property
    def _masks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Training and test mask of each fold."""
        if self.times is None:
            return self._split_by_group()
        return self._split_by_time(self.times)

    def _split_by_group(self) -> list[tuple[np.ndarray, np.ndarray]]:
        shuffled_groups = np.random.default_rng(self.random_state).permutation(self.groups.max() + 1)
        row_folds = shuffled_groups[self.groups] % INNER_FOLD_COUNT
        return [(row_folds != fold, row_folds == fold) for fold in np.unique(row_folds)]

    def _split_by_time(self, times: pd.Series) -> list[tuple[np.ndarray, np.ndarray]]:
        ranks = times.rank(method="min") - 1
        row_periods = (ranks * INNER_PERIOD_COUNT // len(times)).to_numpy()
        masks = []
        for period in np.unique(row_periods):
            test_mask = row_periods == period
            is_in_test_group = np.isin(self.groups, self.groups[test_mask])
            train_mask = (row_periods < period) & ~is_in_test_group
            masks.append((train_mask, test_mask))
        return masks
