"""The most correlated columns of each feature, which serve as its predictors on a wide table."""

import numpy as np

# On a table of more features, an imputer predicts each feature from its most correlated columns only.
MAX_UNSCREENED_FEATURES = 128
MAX_CORRELATION_ROWS = 2_000
FEATURES_PER_BLOCK = 100  # bounds the memory of the correlations


def find_related_dimensions(encoded: np.ndarray, feature_indices: np.ndarray, max_count: int) -> dict[int, np.ndarray]:
    """Find the dimensions of other features that correlate most with each feature.

    Parameters
    ----------
    encoded : ndarray of shape (n_samples, n_dimensions)
        The output of a `NumericEncoder`. A missing value counts as the mean.
    feature_indices : ndarray of shape (n_dimensions,)
        The feature of each dimension. The squared correlations with all dimensions of a feature are summed.
    max_count : int
        The maximum number of dimensions per feature.

    Returns
    -------
    dict of int to ndarray
        The sorted indices of the dimensions, by feature index.
    """
    row_step = -(-len(encoded) // MAX_CORRELATION_ROWS)
    normalized = normalize_columns(encoded[::row_step]).astype(np.float32)
    features, dimension_counts = np.unique(feature_indices, return_counts=True)
    count = min(max_count, len(feature_indices) - int(dimension_counts.max()))
    related = {}
    for start in range(0, len(features), FEATURES_PER_BLOCK):
        block_features = features[start : start + FEATURES_PER_BLOCK]
        block_dimensions = np.flatnonzero(np.isin(feature_indices, block_features))
        squared_correlations = (normalized[:, block_dimensions].T @ normalized) ** 2
        for feature in block_features.tolist():
            scores = squared_correlations[feature_indices[block_dimensions] == feature].sum(axis=0)
            scores[feature_indices == feature] = -1
            related[feature] = np.sort(np.argpartition(-scores, count)[:count])
    return related


def normalize_columns(matrix: np.ndarray, min_norm: float = 1e-12) -> np.ndarray:
    """Center each column, replace NaN with 0, and divide it by its norm or by `min_norm`, whichever is larger."""
    is_observed = ~np.isnan(matrix)
    means = matrix.sum(axis=0, where=is_observed, dtype=float) / is_observed.sum(axis=0).clip(min=1)
    centered = np.where(is_observed, matrix - means, 0)
    return np.asarray(centered / np.maximum(np.linalg.norm(centered, axis=0), min_norm))
