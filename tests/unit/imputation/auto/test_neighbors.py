import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.imputation.auto.gaussian import ConditionalMoments
from foldwise.imputation.auto.neighbors import NEIGHBOR_COUNT, VARIANCE_PENALTY, NeighborIndex


def create_index(means, variances, weights):
    return NeighborIndex(
        ConditionalMoments(means, variances), np.arange(len(means)), np.arange(len(means)) % 5, weights
    )


@settings(max_examples=20, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32), donor_count=st.integers(2, 60), dimension_count=st.integers(1, 6))
def test_neighbors_are_nearest_by_the_weighted_observed_values(seed, donor_count, dimension_count):
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(donor_count, dimension_count))
    variances = rng.random(means.shape)
    weights = rng.random(dimension_count) + 0.1
    rows = rng.normal(size=(10, dimension_count))
    rows[:, 1:][rng.random((10, dimension_count - 1)) < 0.3] = np.nan
    distances = np.nansum(weights * ((rows[:, None] - means) ** 2 + VARIANCE_PENALTY * variances), axis=2)
    expected = distances.argsort(axis=1)[:, : min(NEIGHBOR_COUNT, donor_count)]
    np.testing.assert_array_equal(create_index(means, variances, weights).find_neighbors(rows).indices, expected)


def test_neighbors_of_a_training_row_are_in_other_folds():
    means = np.random.default_rng(0).integers(2, size=(100, 2)).astype(float)
    folds = np.arange(100) % 5
    neighbors = create_index(means, np.zeros_like(means), np.ones(2)).find_neighbors(means, folds)
    assert (folds[neighbors.indices] != folds[:, None]).all()
