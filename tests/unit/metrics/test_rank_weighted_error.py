import numpy as np
import pytest
from scipy.integrate import quad
from sklearn.metrics import root_mean_squared_error

from foldwise.metrics.rank_weighted_error import compute_rank_weighted_error


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_evenly_spaced_target_gives_the_relative_rmse(rng):
    y = np.linspace(-5, 5, 200)
    y_pred = (y + rng.normal(size=200)).clip(-5, 5)
    assert compute_rank_weighted_error(y, y_pred) == pytest.approx(root_mean_squared_error(y, y_pred) / y.std())


def test_score_equals_the_numerical_integral():
    y = np.array([-3, 0, 0, 0, 1, 2.5, 40])
    y_pred = np.array([0.5, -7, 0, 2, 90, 1.5, 3])
    knots = np.unique(y)

    def integrate_loss(y_true, prediction):
        def compute_rank_difference(value):
            return np.diff(np.interp([prediction, value], knots, range(len(knots)))).item()

        return quad(compute_rank_difference, prediction, y_true, points=knots)[0]

    loss = sum(map(integrate_loss, y, y_pred, strict=True))
    baseline_loss = sum(integrate_loss(y_true, y.mean()) for y_true in y)
    assert compute_rank_weighted_error(y, y_pred) == pytest.approx(np.sqrt(loss / baseline_loss))


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e40, 0), (-1, 0), (1, -1e6)])
def test_score_is_independent_of_the_unit(rng, scale, shift):
    y, y_pred = rng.lognormal(size=(2, 300))
    expected = compute_rank_weighted_error(y, y_pred)
    assert compute_rank_weighted_error(scale * y + shift, scale * y_pred + shift) == pytest.approx(expected)


@pytest.mark.parametrize("zero_fraction", [0, 0.7])
@pytest.mark.parametrize("factor", [0.8, 1.25, np.exp(-0.5)], ids=["low", "high", "median"])
def test_conditional_mean_of_a_skewed_target_scores_best(rng, zero_fraction, factor):
    means = rng.lognormal(size=50_000)
    noise = rng.lognormal(-0.5, 1, 50_000) * (rng.random(50_000) >= zero_fraction) / (1 - zero_fraction)
    y = means * noise
    assert compute_rank_weighted_error(y, means) < compute_rank_weighted_error(y, factor * means)


def test_one_extreme_prediction_has_little_effect(rng):
    y = rng.normal(size=1000)
    y_pred = y + rng.normal(0, 0.5, 1000)
    with_outlier = np.append(y_pred[:-1], 1e9)
    assert compute_rank_weighted_error(y, with_outlier) < 1.05 * compute_rank_weighted_error(y, y_pred)


def test_score_is_continuous_at_a_point_mass(rng):
    y = rng.exponential(size=500) * (rng.random(500) < 0.2)
    assert compute_rank_weighted_error(y, np.zeros(500)) == pytest.approx(
        compute_rank_weighted_error(y, np.full(500, 1e-9))
    )


def test_score_of_a_constant_target_is_undefined():
    assert np.isnan(compute_rank_weighted_error(np.ones(3), np.arange(3.0)))
