"""Row weights in fits."""

import numpy as np
import pytest

from foldwise.utils.sampling import resample_by_weight
from foldwise.utils.weights import compute_weibull_quantiles, scale_to_effective_size


def test_quantiles_equal_those_of_repeated_values():
    rng = np.random.default_rng(0)
    values = rng.normal(size=30)
    counts = rng.integers(1, 5, 30)
    probabilities = np.linspace(0, 1, 41).tolist()
    expected = np.quantile(values.repeat(counts), probabilities, method="weibull")
    np.testing.assert_allclose(compute_weibull_quantiles(values, probabilities, counts), expected)


def test_scaled_weights_sum_to_the_effective_size():
    assert scale_to_effective_size(np.array([1000.0, 1000, 4000])).sum() == pytest.approx(6**2 / 18)


def test_resampling_repeats_each_row_by_its_weight():
    weights = np.tile([0.0, 0, 1, 3], 10)
    assert np.bincount(resample_by_weight(np.arange(40) // 20, weights, 0)).tolist() == weights.tolist()


def test_resampling_returns_no_fewer_rows():
    assert len(resample_by_weight(np.repeat([0, 1, 2], 10), np.repeat([1.04, 1.03, 0.93], 10), 0)) >= 30


def test_resampling_keeps_a_stratum_of_negligible_weight():
    strata = np.repeat([0, 1], 20)
    assert np.bincount(strata[resample_by_weight(strata, np.where(strata, 1, 1e-6), 0)]).tolist() == [5, 40]
