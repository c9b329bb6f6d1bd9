"""Stratification of a numeric target."""

import numpy as np

from foldwise.utils.binning import compute_quantile_strata

MAX_STRATUM_COUNT = 10
MIN_MEAN_STRATUM_SIZE = 25


def compute_target_strata(y: np.ndarray, max_stratum_count: int = MAX_STRATUM_COUNT) -> np.ndarray:
    """Return consecutive codes of quantile bins of `y`, from 0. Missing values form an additional, last stratum."""
    return compute_quantile_strata(y, max_bin_count=max_stratum_count, min_bin_size=MIN_MEAN_STRATUM_SIZE)
