"""Nearest neighbours among rows with mixed types and missing values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import MAX_CATEGORY_COUNT

MAX_COLUMN_COUNT = 100
# Both types of column then add about the same amount to the squared distance between two independent rows.
RANK_SCALE = np.sqrt(12)
INDICATOR_SCALE = 0.7
# Smaller relative squared distances are rounding error in single precision.
MIN_SQUARED_DISTANCE = 1e-6
MAX_CHUNK_SIZE = 2_000_000  # distances


class Neighbors(NamedTuple):
    """The nearest reference rows of each query row, nearest first. Both shapes are (n_queries, n_neighbors)."""

    indices: np.ndarray
    log_distances: np.ndarray


class DistanceEncoder:
    """Encode numbers by their rank among `frame`, and low-cardinality categories by indicators.

    Of a wide table, only `MAX_COLUMN_COUNT` evenly spaced columns are used. Missing values stay missing.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self.sorted_values: dict[str, np.ndarray] = {}
        self.categories: dict[str, np.ndarray] = {}
        step = len(frame.columns) // (MAX_COLUMN_COUNT + 1) + 1
        for name in frame.columns[::step]:
            observed_values = frame[name].dropna()
            if observed_values.dtype == float:
                self.sorted_values[name] = np.sort(observed_values)
            elif observed_values.nunique() <= MAX_CATEGORY_COUNT:
                self.categories[name] = np.asarray(observed_values.unique())

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """Return an array of shape (n_samples, n_dimensions). A column that `frame` lacks counts as missing."""
        frame = frame.reindex(columns=[*self.sorted_values, *self.categories])
        blocks = [np.empty((len(frame), 0))]
        for name, sorted_values in self.sorted_values.items():
            values = frame[name].to_numpy(float)
            rank_sums = np.searchsorted(sorted_values, values) + np.searchsorted(sorted_values, values, side="right")
            ranks = rank_sums / (2 * len(sorted_values)) - 0.5
            blocks.append(np.where(np.isnan(values), np.nan, RANK_SCALE * ranks)[:, None])
        for name, categories in self.categories.items():
            indicators = pd.Index(categories).get_indexer(frame[name])[:, None] == np.arange(len(categories))
            blocks.append(np.where(frame[name].isna().to_numpy()[:, None], np.nan, INDICATOR_SCALE * indicators))
        return np.hstack(blocks).astype(np.float32)


def find_neighbors(
    queries: np.ndarray, reference: np.ndarray, neighbor_count: int, *, self_indices: np.ndarray | None = None
) -> Neighbors:
    """Find the nearest rows of `reference` for each row of `queries`.

    A distance is computed on the dimensions that both rows have, relative to that between independent rows. Its
    logarithm is then multiplied by those dimensions' fraction of the variance, because agreement in a few is more
    probable. Without that, as in scikit-learn's `nan_euclidean` metric, the emptiest rows are everyone's neighbours.

    Parameters
    ----------
    queries : ndarray of shape (n_queries, n_dimensions)
        The output of `DistanceEncoder.transform`.
    reference : ndarray of shape (n_samples, n_dimensions)
        The same for the rows to search.
    neighbor_count : int
        The number of neighbours, which must be less than `n_samples`.
    self_indices : ndarray of shape (n_queries,), optional
        The index of each query in `reference`, which is then not its own neighbour.
    """
    variances = pd.DataFrame(reference).var(ddof=0).fillna(0).to_numpy(np.float32)
    total_variance = max(float(variances.sum()), MIN_SQUARED_DISTANCE)
    reference_mask = (~np.isnan(reference)).astype(np.float32)
    reference_values = np.nan_to_num(reference)
    reference_terms = np.hstack([reference_mask, reference_values**2, reference_values]).T

    chunks = []
    chunk_count = len(queries) * len(reference) // MAX_CHUNK_SIZE + 1
    for rows in np.array_split(np.arange(len(queries)), chunk_count):
        mask = (~np.isnan(queries[rows])).astype(np.float32)
        values = np.nan_to_num(queries[rows])
        squared_distances = np.hstack([values**2, mask, -2 * values]) @ reference_terms
        shared_fractions = (mask * variances / total_variance) @ reference_mask.T + MIN_SQUARED_DISTANCE
        squared_distances /= 2 * total_variance * shared_fractions
        log_distances = np.log(squared_distances.clip(MIN_SQUARED_DISTANCE)) * shared_fractions / 2
        if self_indices is not None:
            log_distances[np.arange(len(rows)), self_indices[rows]] = np.inf
        chunks.append(_select_smallest(log_distances, neighbor_count))
    return Neighbors(
        indices=np.vstack([chunk.indices for chunk in chunks]),
        log_distances=np.vstack([chunk.log_distances for chunk in chunks]),
    )


def _select_smallest(log_distances: np.ndarray, count: int) -> Neighbors:
    indices = np.argpartition(log_distances, count - 1, axis=1)[:, :count]
    smallest = np.take_along_axis(log_distances, indices, axis=1)
    order = smallest.argsort(axis=1, kind="stable")
    return Neighbors(np.take_along_axis(indices, order, axis=1), np.take_along_axis(smallest, order, axis=1))


def partition_by_location(matrix: np.ndarray, max_size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Halve the rows along random directions until no region has more than `max_size`, and return the regions.

    Unlike a random sample, a region keeps the density of the table, and so most rows keep their neighbours.
    """
    if len(matrix) <= max_size:
        return [np.arange(len(matrix))]
    order = np.argsort(np.nan_to_num(matrix) @ rng.normal(size=matrix.shape[1]), kind="stable")
    halves = np.array_split(order, 2)
    return [half[region] for half in halves for region in partition_by_location(matrix[half], max_size, rng)]
