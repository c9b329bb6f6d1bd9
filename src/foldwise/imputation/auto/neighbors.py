"""The nearest training rows, by a distance over the values that a row has, weighted by their relevance to a column."""

from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from foldwise.imputation.auto.gaussian import ConditionalMoments

NEIGHBOR_COUNT = 16
MAX_DIMENSION_COUNT = 16
# A donor's imputed coordinate adds this share of its variance to the squared distance.
VARIANCE_PENALTY = 0.3
DISTANCE_OFFSET = 1e-4
# Added to the squared distance, times the donor's index. It exceeds the rounding error, which depends on the batch.
TIE_BREAK = 1e-10


class Neighbors(NamedTuple):
    """The nearest donors of each row, the nearest first. Both arrays have shape (n_samples, n_neighbors).

    Attributes
    ----------
    indices : ndarray
        Indices among the donors.
    relative_distances : ndarray
        The squared distances, divided by the last of their row. They are positive.
    """

    indices: np.ndarray
    relative_distances: np.ndarray

    def average_values(self, donor_values: np.ndarray, power: int) -> np.ndarray:
        """Average `donor_values` of shape (n_donors, n_outputs), weighted by an inverse `power` of the distance."""
        weights = self.relative_distances**-power
        total = np.zeros((len(weights), donor_values.shape[1]))
        for indices, column_weights in zip(self.indices.T, weights.T, strict=True):
            total += column_weights[:, None] * donor_values[indices]
        return np.asarray(total / weights.sum(axis=1, keepdims=True))


class NeighborIndex:
    """Finds the donors that are nearest to incomplete rows.

    Parameters
    ----------
    moments : ConditionalMoments
        The coordinates of the training rows, with the missing ones imputed. All columns' indexes share them.
    donor_indices : ndarray of shape (n_donors,)
        The training rows that can be neighbors, in random order.
    donor_folds : ndarray of shape (n_donors,)
        Their folds; at least two.
    dimension_weights : ndarray of shape (n_dimensions,)
        The weight of each dimension in the squared distance.
    """

    def __init__(
        self,
        moments: ConditionalMoments,
        donor_indices: np.ndarray,
        donor_folds: np.ndarray,
        dimension_weights: np.ndarray,
    ) -> None:
        self.moments = moments
        self.donor_indices = donor_indices
        self.donor_folds = donor_folds
        self.dimensions = np.argsort(-dimension_weights, kind="stable")[:MAX_DIMENSION_COUNT]
        self.weights = dimension_weights[self.dimensions] / dimension_weights[self.dimensions].sum()

    def find_neighbors(self, rows: np.ndarray, folds: np.ndarray | None = None) -> Neighbors:
        """Return the neighbors of `rows`.

        Training rows have `folds`. Their neighbors are in other folds: if only the row
        itself were left out, trees could recover its value from the mean of equal rows.
        """
        selection = np.ix_(self.donor_indices, self.dimensions)
        donors = self.moments.means[selection]
        penalties = VARIANCE_PENALTY * self.moments.variances[selection]
        rows = rows[:, self.dimensions]
        row_weights = np.where(np.isnan(rows), 0, self.weights)
        rows = np.nan_to_num(rows)

        row_folds = np.full(len(rows), -1) if folds is None else folds
        others_by_fold = {fold: np.flatnonzero(self.donor_folds != fold) for fold in np.unique(row_folds).tolist()}
        count = min(NEIGHBOR_COUNT, *map(len, others_by_fold.values()))
        indices = np.empty((len(rows), count), int)
        for fold, others in others_by_fold.items():
            is_in_fold = row_folds == fold
            found = _search_donors(rows[is_in_fold], row_weights[is_in_fold], donors[others], penalties[others], count)
            indices[is_in_fold] = others[found]

        # Unlike those of the search, these distances do not depend on the batch.
        distances = np.column_stack(
            [(row_weights * ((rows - donors[column]) ** 2 + penalties[column])).sum(axis=1) for column in indices.T]
        )
        distances += DISTANCE_OFFSET
        return Neighbors(indices, distances / distances[:, -1:])


def _search_donors(
    rows: np.ndarray, row_weights: np.ndarray, donors: np.ndarray, penalties: np.ndarray, count: int
) -> np.ndarray:
    """Return the `count` donors with the least sum of `row_weights * ((row - donor) ** 2 + penalty)` for each row.

    Up to a constant of the row, that sum is -2 times an inner product of a query and a key. One more coordinate gives
    all keys the same norm, so that scikit-learn's Euclidean search finds the largest inner products.
    """
    queries = np.hstack([row_weights * rows, row_weights, np.zeros((len(rows), 1))])
    keys = np.hstack([donors, -(donors**2 + penalties) / 2])
    squared_norms = (keys**2).sum(axis=1)
    padding = np.sqrt(squared_norms.max() - squared_norms + TIE_BREAK * np.arange(len(keys)))
    search = NearestNeighbors(n_neighbors=count, algorithm="brute", metric="sqeuclidean")
    search.fit(np.column_stack([keys, padding]))
    return np.asarray(search.kneighbors(queries, return_distance=False))
