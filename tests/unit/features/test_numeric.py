"""Scaling and one-hot encoding of a feature matrix."""

import numpy as np
import pandas as pd
import pytest

from foldwise.features.numeric import NumericEncoder, compute_center_and_spread, round_to_allowed
from foldwise.features.schema import FLAG_DTYPE, FeatureSpec

NUMBER = FeatureSpec("number", source="number")
FEATURES = [
    FeatureSpec("color", source="color", categories=pd.CategoricalDtype(["blue", "green", "red"])),
    NUMBER,
    FeatureSpec("flag", source="flag", categories=FLAG_DTYPE),
]
MATRIX = np.array([[0, 10, 0], [1, 30, 1], [2, 10, 1], [np.nan, 30, np.nan]])


def test_scaled_features_precede_one_hot_indicators():
    encoder = NumericEncoder.from_matrix(MATRIX, FEATURES)
    expected = [[-1, 0, 1, 0, 0], [1, 1, 0, 1, 0], [-1, 1, 0, 0, 1], [1, np.nan, np.nan, np.nan, np.nan]]
    np.testing.assert_array_equal(encoder.transform(MATRIX), expected)
    assert encoder.feature_indices.tolist() == [1, 2, 0, 0, 0]


@pytest.mark.parametrize("one_hot", [True, False])
@pytest.mark.parametrize("scaling", ["standard", "centred", "none"])
def test_inverse_transform_restores_complete_rows(scaling, one_hot):
    matrix = MATRIX[:3]
    encoder = NumericEncoder.from_matrix(matrix, FEATURES, one_hot=one_hot, scaling=scaling)
    np.testing.assert_allclose(encoder.inverse_transform(encoder.transform(matrix)), matrix)


def test_centred_scaling_gives_zero_means():
    encoder = NumericEncoder.from_matrix(MATRIX[:3], FEATURES, scaling="centred")
    np.testing.assert_allclose(encoder.transform(MATRIX[:3]).mean(axis=0), 0, atol=1e-6)


def test_only_outlier_is_clipped():
    matrix = np.append(np.arange(20.0), 1e12)[:, None]
    encoder = NumericEncoder.from_matrix(matrix, [NUMBER])
    assert np.flatnonzero(encoder.find_clipped_values(matrix)).tolist() == [20]


def test_tree_scaling_keeps_offset_values_distinct_in_single_precision():
    matrix = 1e12 + np.arange(5.0)[:, None]
    encoder = NumericEncoder.from_matrix(matrix, [NUMBER], scaling="none")
    assert encoder.transform(matrix, np.float32).ravel().tolist() == [-2, -1, 0, 1, 2]


def test_center_and_spread_ignore_repeated_sentinel():
    assert compute_center_and_spread(np.array([1, 2, 3, 4, 9999, 9999, 9999, 9999])) == (3, 2)


def test_values_are_rounded_to_nearest_allowed_value():
    assert round_to_allowed(np.array([-5, 1.9, 2.1, 99]), np.array([0, 4, 10])).tolist() == [0, 0, 4, 10]
