"""Detection of near-duplicates: small clusters of rows that are much denser than their surroundings.

Where rows are independent, the volume that contains a row's j nearest neighbours, as a fraction of the volume that
contains its k nearest, has a Beta(j, k - j) distribution. The j nearest are a cluster if that fraction is improbably
small. The volumes follow from the distances and from the table's intrinsic dimension.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import betaincinv

from foldwise.data.grouping import merge_partitions
from foldwise.utils.sampling import create_independent_rng, sample_indices
from foldwise.validation.neighbors import DistanceEncoder, Neighbors, find_neighbors, partition_by_location

MAX_NEIGHBOR_COUNT = 100  # A cluster has at most half as many rows.
EXTRA_SURROUNDING_COUNT = 8  # k is twice j, plus this.
MAX_QUERY_COUNT = 500
MAX_REGION_SIZE = 20_000

# Near-duplicates are proposed if this fraction of the rows is in a cluster, beyond a multiple of the chance level.
MIN_CLUSTERED_FRACTION = 0.05
CHANCE_LEVEL_FACTOR = 2
# Within a cluster's radius, the table with shuffled columns may have this many rows per row of the cluster.
MAX_SHUFFLED_DENSITY = 0.25
# Links must not chain more than this fraction of the rows into one group, unless it could be a single cluster.
MAX_GROUP_FRACTION = 0.1


class ClusterCriterion(NamedTuple):
    """The largest p-value of a cluster's volume, and the largest density of the surroundings relative to its own."""

    max_p_value: float
    max_relative_density: float


# The strict criterion links 1 to 2% of independent rows. The others complete the clusters of a table that has some.
STRICT_CRITERION = ClusterCriterion(0.02, 0.2)
MEDIUM_CRITERION = ClusterCriterion(0.05, 0.35)
CRITERIA = (STRICT_CRITERION, MEDIUM_CRITERION, ClusterCriterion(0.15, 0.5))


class NearDuplicateFinder:
    """Finds the near-duplicates among the rows of `frame`, which must be at least 20.

    Attributes
    ----------
    query_indices : ndarray of shape (n_queries,)
        A sample of the rows, which decides whether the table has near-duplicates at all.
    neighbors : Neighbors
        The neighbours of that sample.
    dimension : float
        The intrinsic dimension of the rows.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.encoder = DistanceEncoder(frame)
        self.matrix = self.encoder.transform(frame)
        self.neighbor_count = min(MAX_NEIGHBOR_COUNT, len(frame) // 2)
        self.max_group_size = max(MAX_GROUP_FRACTION * len(frame), self.neighbor_count // 2)
        self.query_indices = sample_indices(len(frame), MAX_QUERY_COUNT, random_state=0)
        self.neighbors = find_neighbors(
            self.matrix[self.query_indices], self.matrix, self.neighbor_count, self_indices=self.query_indices
        )
        self.dimension = _estimate_dimension(self.neighbors, max_dimension=self.matrix.shape[1])

    def get_cluster_sizes(self, neighbors: Neighbors, criterion: ClusterCriterion = STRICT_CRITERION) -> np.ndarray:
        """Return the number of neighbours in each query's cluster, or 0. The most distinct boundary is taken."""
        sizes = np.arange(1, self.neighbor_count // 2 + 1)
        surrounding_counts = np.minimum(2 * sizes + EXTRA_SURROUNDING_COUNT, self.neighbor_count)
        max_volume_fractions = np.minimum(
            betaincinv(sizes, surrounding_counts - sizes, criterion.max_p_value),
            criterion.max_relative_density * sizes / surrounding_counts,
        )
        log_volumes = self.dimension * neighbors.log_distances
        is_cluster = log_volumes[:, sizes - 1] - log_volumes[:, surrounding_counts - 1] < np.log(max_volume_fractions)
        boundary_strengths = sizes * (log_volumes[:, sizes] - log_volumes[:, sizes - 1])
        best_sizes = sizes[np.where(is_cluster, boundary_strengths, -1).argmax(axis=1)]
        return np.where(is_cluster.any(axis=1), best_sizes, 0)

    def has_excess_clusters(self, is_explained: np.ndarray) -> bool:
        """Return whether the rows have more near-duplicates than the columns' own distributions explain.

        Categories and coarse numbers form clusters in any sample, and so they do in a table with shuffled columns. A
        cluster counts only if it is denser than that table, and the reverse comparison gives the chance level.
        `is_explained`, of shape (n_queries,), marks the queries whose clusters do not count.
        """
        if np.mean((self.get_cluster_sizes(self.neighbors) > 0) & ~is_explained) < MIN_CLUSTERED_FRACTION:
            return False
        shuffled_matrix = self.encoder.transform(_shuffle_columns(self.frame))
        shuffled_neighbors = find_neighbors(self.matrix[self.query_indices], shuffled_matrix, self.neighbor_count)
        clustered_fraction = np.mean(self._has_denser_cluster(self.neighbors, shuffled_neighbors) & ~is_explained)
        chance_level = np.mean(self._has_denser_cluster(shuffled_neighbors, self.neighbors))
        return bool(clustered_fraction >= MIN_CLUSTERED_FRACTION + CHANCE_LEVEL_FACTOR * chance_level)

    def _has_denser_cluster(self, neighbors: Neighbors, other_neighbors: Neighbors) -> np.ndarray:
        sizes = self.get_cluster_sizes(neighbors)
        log_radii = np.take_along_axis(neighbors.log_distances, sizes[:, None] - 1, axis=1)
        other_counts = np.sum(other_neighbors.log_distances <= log_radii, axis=1)
        return np.asarray((sizes > 0) & (other_counts <= MAX_SHUFFLED_DENSITY * sizes))

    def link_rows(self, indices: np.ndarray, criteria: Sequence[ClusterCriterion]) -> np.ndarray:
        """Return a group code for each of the rows at `indices`, linking those that are in each other's clusters.

        Each of `criteria` in turn enlarges the groups, except where that would chain too many rows.
        """
        rows = self.matrix[indices]
        neighbors = find_neighbors(rows, rows, self.neighbor_count, self_indices=np.arange(len(rows)))
        codes = np.arange(len(rows))
        for criterion in criteria:
            components = _link_mutual_neighbors(neighbors, self.get_cluster_sizes(neighbors, criterion))
            merged_codes = merge_partitions([codes, components])
            is_too_large = np.bincount(merged_codes)[merged_codes] > self.max_group_size
            codes = np.where(is_too_large, codes, codes.max() + 1 + merged_codes)
        return np.unique_inverse(codes).inverse_indices

    def link_all_rows(self) -> np.ndarray:
        """Return a group code for each row of the table, by all criteria.

        A large table is searched by region, so that the time grows linearly. A second set of regions links most of
        the pairs that the first separates.
        """
        rng = create_independent_rng(0)
        partitions = []
        for _ in range(1 if len(self.matrix) <= MAX_REGION_SIZE else 2):
            codes = np.full(len(self.matrix), -1)
            for region in partition_by_location(self.matrix, MAX_REGION_SIZE, rng):
                codes[region] = codes.max() + 1 + self.link_rows(region, CRITERIA)
            partitions.append(codes)
        return merge_partitions(partitions)

    def measure_seen_fraction(self, new_frame: pd.DataFrame) -> float:
        """Return how often new rows have a near-duplicate in the table, relative to how often its own rows have."""
        new_rows = new_frame.iloc[sample_indices(len(new_frame), MAX_QUERY_COUNT, random_state=0)]
        new_neighbors = find_neighbors(self.encoder.transform(new_rows), self.matrix, self.neighbor_count)
        new_fraction = np.mean(self.get_cluster_sizes(new_neighbors) > 0)
        return float(new_fraction / np.mean(self.get_cluster_sizes(self.neighbors) > 0))


def _estimate_dimension(neighbors: Neighbors, *, max_dimension: int) -> float:
    """Estimate the intrinsic dimension from the distance over which the number of neighbours doubles."""
    count = neighbors.log_distances.shape[1]
    log_ratio = np.median(neighbors.log_distances[:, -1] - neighbors.log_distances[:, count // 2 - 1])
    log_count_ratio = np.log(count / (count // 2))
    return max(float(log_count_ratio / max(log_ratio, log_count_ratio / max(max_dimension, 1))), 1)


def _shuffle_columns(frame: pd.DataFrame) -> pd.DataFrame:
    rng = create_independent_rng(0)
    return pd.DataFrame({name: values.array[rng.permutation(len(frame))] for name, values in frame.items()})


def _link_mutual_neighbors(neighbors: Neighbors, cluster_sizes: np.ndarray) -> np.ndarray:
    """Return the connected components of the rows that are in each other's clusters."""
    starts, ranks = np.nonzero(np.arange(neighbors.indices.shape[1]) < cluster_sizes[:, None])
    row_count = len(cluster_sizes)
    graph = coo_array((np.ones(len(starts)), (starts, neighbors.indices[starts, ranks])), shape=(row_count, row_count))
    _, components = connected_components(graph.multiply(graph.T), directed=False)
    return np.asarray(components)
