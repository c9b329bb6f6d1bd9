"""Which features get a model, and from which features each is predicted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from foldwise.features.schema import FeatureSpec
from foldwise.imputation.auto.gaussian import standardize_columns

MAX_BLOCK_SIZE = 100
MAX_CORRELATION_ROW_COUNT = 2_000


def partition_features(matrix: np.ndarray) -> list[np.ndarray]:
    """Divide the indices of the features that vary into blocks. A feature is predicted from those of its block.

    There is one block unless the table is wide. Correlated features then share a block, and time grows linearly with
    the number of features.
    """
    indices = np.flatnonzero(np.fmax.reduce(matrix) > np.fmin.reduce(matrix))
    if len(indices) <= MAX_BLOCK_SIZE:
        return [indices] if len(indices) else []
    ranks = pd.DataFrame(matrix[:MAX_CORRELATION_ROW_COUNT, indices]).rank().to_numpy()
    standardized = standardize_columns(ranks)
    distances = 1 - np.abs(standardized.T @ standardized / len(ranks)).clip(max=1)
    order = leaves_list(linkage(squareform(distances, checks=False), method="average"))
    return [np.sort(block) for block in np.array_split(indices[order], -(-len(indices) // MAX_BLOCK_SIZE))]


def select_modelled_features(matrix: np.ndarray, max_complete: int) -> set[int]:
    """Return the indices of the incomplete features, and of `max_complete` others, which new rows may lack."""
    is_incomplete = np.isnan(matrix).any(axis=0)
    return {*np.flatnonzero(is_incomplete).tolist(), *np.flatnonzero(~is_incomplete)[:max_complete].tolist()}


def find_nominal_indices(features: Sequence[FeatureSpec]) -> list[int]:
    """Return the indices of the features whose codes have no order."""
    return [index for index, feature in enumerate(features) if feature.is_nominal]
