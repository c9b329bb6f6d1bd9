import numpy as np
import pytest

from foldwise.imputation.auto.gaussian import GaussianModel

COVARIANCE = np.array([[1, 0.7, 0.3], [0.7, 1, -0.2], [0.3, -0.2, 1]])


def test_conditional_moments_equal_those_of_the_regression():
    model = GaussianModel(np.array([1.0, 2.0, 3.0]), np.linalg.inv(COVARIANCE))
    moments = model.predict_moments(np.array([[np.nan, 4, np.nan], [np.nan] * 3, [5, 6, 7]]))
    np.testing.assert_allclose(moments.means, [[2.4, 4, 2.6], [1, 2, 3], [5, 6, 7]])
    np.testing.assert_allclose(moments.variances, [[0.51, 0, 0.96], [1, 1, 1], [0, 0, 0]])


def test_estimate_corrects_the_bias_of_values_that_are_missing_at_random():
    rng = np.random.default_rng(0)
    rows = rng.multivariate_normal(np.zeros(3), COVARIANCE, 20_000)
    rows[(rows[:, 1] > 0) & (rng.random(len(rows)) < 0.6), 0] = np.nan
    model = GaussianModel.from_rows(rows, prior_share=1e-5)
    assert np.nanmean(rows[:, 0]) < -0.2
    assert model.mean == pytest.approx(np.zeros(3), abs=0.03)
    np.testing.assert_allclose(np.linalg.inv(model.precision), COVARIANCE, atol=0.04)
