"""Per-column statistics for imputation."""

import numpy as np

from foldwise.features.statistics import compute_column_statistics, compute_robust_mean


def test_robust_mean_excludes_extreme_outlier():
    assert compute_robust_mean(np.array([1, 2, 3, 6, 1e12])) == 3


def test_statistic_depends_on_column_type():
    matrix = np.array([[1, 0, np.nan], [2, 2, np.nan], [9, 2, np.nan], [np.nan, 1, np.nan]])
    statistics = compute_column_statistics(matrix, np.array([False, True, False]), "median")
    assert statistics.tolist() == [2, 2, 0]
