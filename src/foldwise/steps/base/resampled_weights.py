"""Matching resampled rows to original rows, since a sampler does not report where its rows come from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from foldwise.features.numeric import NumericEncoder
from foldwise.features.schema import FeatureSpec
from foldwise.utils.sampling import sample_stratified_indices

# Rows of shape (n_samples, n_columns), and their class indices of shape (n_samples,).
LabelledRows = tuple[np.ndarray, np.ndarray]

# Bounds the time of the neighbor search for the weights of synthetic rows.
MAX_DONOR_COUNT = 10_000


def find_nearest_in_class(
    queries: np.ndarray, query_labels: np.ndarray, candidates: np.ndarray, candidate_labels: np.ndarray
) -> np.ndarray:
    """Return for each row of `queries` the index of the nearest row of `candidates` that has the same label."""
    nearest_indices = np.empty(len(queries), int)
    for label in np.unique(query_labels):
        query_mask = query_labels == label
        class_indices = np.flatnonzero(candidate_labels == label)
        indices_within_class = pairwise_distances_argmin(queries[query_mask], candidates[class_indices])
        nearest_indices[query_mask] = class_indices[indices_within_class]
    return nearest_indices


def inherit_weights(
    original: LabelledRows, weights: np.ndarray, resampled: LabelledRows, features: Sequence[FeatureSpec]
) -> np.ndarray:
    """Return a weight for each of the `resampled` rows, given the `weights` of the `original` rows.

    An original row keeps its weight, or gets the mean weight of the rows with its values and class, which is the same
    to a model. A synthetic row gets the weight of the nearest original row of its class.
    """
    original_hashes = _hash_rows(original)
    weights_by_hash = pd.Series(weights).groupby(original_hashes).mean()
    inherited_weights = weights_by_hash.reindex(_hash_rows(resampled)).to_numpy(copy=True)
    is_synthetic = np.isnan(inherited_weights)
    if is_synthetic.any():
        matrix, y = original
        resampled_matrix, y_resampled = resampled
        encoder = NumericEncoder.from_matrix(matrix, features)
        donors, _ = sample_stratified_indices(y, MAX_DONOR_COUNT, random_state=0)
        queries = np.nan_to_num(encoder.transform(resampled_matrix[is_synthetic]))
        candidates = np.nan_to_num(encoder.transform(matrix[donors]))
        nearest_donors = donors[find_nearest_in_class(queries, y_resampled[is_synthetic], candidates, y[donors])]
        inherited_weights[is_synthetic] = weights_by_hash.loc[original_hashes[nearest_donors]]
    return np.asarray(inherited_weights)


def _hash_rows(rows: LabelledRows) -> np.ndarray:
    return np.asarray(pd.util.hash_pandas_object(pd.DataFrame(np.column_stack(rows)), index=False))
