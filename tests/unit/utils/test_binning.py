import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from foldwise.utils.binning import (
    assign_column_bins,
    assign_quantile_bins,
    assign_quantile_intervals,
    compute_quantile_strata,
)

VALUES = np.array([1, 2, 3, 4, 5, 6, np.nan])


def test_quantile_bins_have_equal_size():
    assert_array_equal(assign_quantile_bins(VALUES, 3), [0, 0, 1, 1, 2, 2, -1])


@pytest.mark.parametrize(("min_bin_size", "expected"), [(1, [0, 0, 1, 1, 2, 2, 3]), (3, [0, 0, 0, 1, 1, 1, 2])])
def test_min_bin_size_limits_the_number_of_strata(min_bin_size, expected):
    assert_array_equal(compute_quantile_strata(VALUES, max_bin_count=3, min_bin_size=min_bin_size), expected)


def test_strata_are_consecutive_despite_ties():
    values = np.array([0.0, 0, 0, 0, 0, 9])
    assert_array_equal(compute_quantile_strata(values, max_bin_count=3, min_bin_size=1), [0, 0, 0, 0, 0, 1])


def test_column_bins_separate_a_frequent_maximum_and_missing_values():
    X = np.column_stack([VALUES, [0, 1, 1, 1, 1, 1, 1]])
    assert assign_column_bins(X, 2).T.tolist() == [[1, 1, 1, 1, 2, 2, 0], [1, 2, 2, 2, 2, 2, 2]]


def test_quantile_intervals_merge_equal_edges():
    assert assign_quantile_intervals(pd.Series([0, 0, 0, 1, 2]), 4).cat.codes.tolist() == [0, 0, 0, 0, 1]
