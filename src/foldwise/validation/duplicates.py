"""Detection of duplicate rows, as distinct from rows that are equal by coincidence."""

import numpy as np
import pandas as pd

# A pattern is improbable if independent columns would give its row fewer identical rows than a threshold.
# The thresholds are tried in this order.
EXPECTED_MATCH_THRESHOLDS = (1, 1e-2, 1e-4, 1e-8)
# Improbable patterns must repeat more than this many times as often as expected.
MIN_REPEAT_EXCESS = 2
# Duplicates may disagree on the label at no more than this fraction of the rate of independent rows.
MAX_RELATIVE_DISAGREEMENT = 0.25
# The count assumed for a value that occurs in no other pattern.
PSEUDO_COUNT = 0.5


def _encode_sorted(values: pd.Series) -> np.ndarray:
    """Return the rank of each value among the distinct values, or -1 if it is missing."""
    codes, _ = pd.factorize(values, sort=True)
    return np.asarray(codes)


def hash_rows(frame: pd.DataFrame) -> pd.Series:
    """Return a hash of each row's values."""
    return pd.util.hash_pandas_object(frame, index=False)


def _compute_gini_impurity(labels: np.ndarray) -> float:
    """Return the probability that two independent rows have different labels."""
    return float(1 - np.sum((np.bincount(labels) / len(labels)) ** 2))


def find_duplicate_rows(features: pd.DataFrame, strata: np.ndarray) -> np.ndarray | None:
    """Find the rows that are copies of each other.

    A pattern is a distinct row of `features`. With a few coarse columns, patterns repeat by coincidence, and will do so
    in new data too. Such repeats are no more frequent than the column frequencies predict, or they disagree on the
    label, which duplicates do not.

    Parameters
    ----------
    features : DataFrame of shape (n_samples, n_features)
        The labelled rows.
    strata : ndarray of shape (n_samples,)
        The class, or the quantile bin of the target, of each row.

    Returns
    -------
    ndarray of shape (n_samples,) or None
        A code that each row shares only with its duplicates, or None if there are no duplicates.
    """
    pattern_codes = _encode_sorted(hash_rows(features))
    pattern_sizes = np.bincount(pattern_codes)
    if pattern_sizes.max() == 1:
        return None
    _, first_indices = np.unique(pattern_codes, return_index=True)
    log_expected_matches = _compute_log_expected_matches(features, first_indices, pattern_sizes)
    has_mixed_labels = np.bincount(pattern_codes, weights=strata != strata[first_indices][pattern_codes]) > 0
    impurity = _compute_gini_impurity(strata)

    for threshold in EXPECTED_MATCH_THRESHOLDS:
        is_improbable = log_expected_matches < np.log(threshold)
        is_duplicated = is_improbable & (pattern_sizes > 1)
        has_excess = _has_excess_repeats(int(is_duplicated.sum()), log_expected_matches[is_improbable])
        if has_excess and _have_consistent_labels(has_mixed_labels[is_duplicated], impurity):
            singleton_codes = -1 - np.arange(len(strata))
            codes, _ = pd.factorize(np.where(is_duplicated[pattern_codes], pattern_codes, singleton_codes))
            return np.asarray(codes)
    return None


def _compute_log_expected_matches(
    features: pd.DataFrame, first_indices: np.ndarray, pattern_sizes: np.ndarray
) -> np.ndarray:
    """Return the log of the number of rows expected to have each pattern if the columns were independent.

    The arrays and the result have shape (n_patterns,). Frequencies are taken among the rows of the other patterns.
    """
    row_count = len(features)
    log_expected_matches = np.full(len(pattern_sizes), np.log(row_count))
    other_row_counts = np.maximum(row_count - pattern_sizes, 1)
    for _, values in features.items():
        value_codes = _encode_sorted(values) + 1
        pattern_value_codes = value_codes[first_indices]
        value_counts = np.maximum(np.bincount(value_codes)[pattern_value_codes] - pattern_sizes, PSEUDO_COUNT)
        # Shared missing values are no evidence. They occur in blocks, as when a side table lacks both rows.
        is_observed = pattern_value_codes > 0
        log_expected_matches += np.where(is_observed, np.log(value_counts / other_row_counts), 0)
    return log_expected_matches


def _has_excess_repeats(repeated_pattern_count: int, log_expected_matches: np.ndarray) -> bool:
    expected_pair_count = np.exp(log_expected_matches).sum() / 2
    return bool(repeated_pattern_count > MIN_REPEAT_EXCESS * expected_pair_count)


def _have_consistent_labels(has_mixed_labels: np.ndarray, impurity: float) -> bool:
    return bool(has_mixed_labels.mean() < MAX_RELATIVE_DISAGREEMENT * impurity)
