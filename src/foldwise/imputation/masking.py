"""Masks that give rows with an observed value the missingness patterns of the rows that lack it."""

import numpy as np

# A column counts as missing together with another if its excess of missing values is this many standard errors.
MIN_EXCESS_Z_SCORE = 3.0


def mask_like_missing_rows(
    missing_mask: np.ndarray, feature_index: int, row_indices: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the values to mask in rows that have a feature, so that they resemble the rows that lack it.

    Those are the feature itself, and the features that tend to be missing with it, as after a failed join. Each row
    takes the pattern of a random row that lacks the feature, thinned to allow for the values that it lacks already.

    Parameters
    ----------
    missing_mask : ndarray of bool, shape (n_samples, n_features)
        The missing values of the table.
    feature_index : int
        The feature to impute.
    row_indices : ndarray of shape (n_selected,)
        Rows in which that feature is observed.
    rng : Generator
        Draws the patterns.

    Returns
    -------
    mask : ndarray of bool, shape (n_selected, n_features)
    """
    mask = np.zeros((len(row_indices), missing_mask.shape[1]), bool)
    lacks_feature = missing_mask[:, feature_index]
    if lacks_feature.any() and not lacks_feature.all():
        patterns = missing_mask[lacks_feature]
        probabilities = _compute_copy_probabilities(patterns, missing_mask[~lacks_feature])
        drawn_patterns = patterns[rng.integers(len(patterns), size=len(row_indices))]
        # One draw per row keeps the features of a pattern together.
        mask = drawn_patterns & (rng.random((len(row_indices), 1)) < probabilities)
    mask[:, feature_index] = True
    return mask


def _compute_copy_probabilities(patterns: np.ndarray, other_patterns: np.ndarray) -> np.ndarray:
    """Return, per feature, the probability of copying a missing value that equalizes the two missing rates."""
    rates = patterns.mean(axis=0)
    other_rates = other_patterns.mean(axis=0)
    pooled_rates = np.average([rates, other_rates], axis=0, weights=[len(patterns), len(other_patterns)])
    standard_errors = np.sqrt(pooled_rates * (1 - pooled_rates) * (1 / len(patterns) + 1 / len(other_patterns)))
    excess_rates = rates - other_rates
    is_significant = excess_rates > MIN_EXCESS_Z_SCORE * standard_errors
    return np.divide(excess_rates, rates * (1 - other_rates), out=np.zeros(len(rates)), where=is_significant)
