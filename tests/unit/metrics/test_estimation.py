import numpy as np
import pytest

from foldwise.metrics import bootstrap
from foldwise.metrics.classification import ACCURACY, BALANCED_ACCURACY, ROC_AUC
from foldwise.metrics.estimation import estimate_score
from foldwise.metrics.regression import MAE, RMSE
from foldwise.metrics.t_intervals import INTERVAL_INFLATION
from foldwise.postprocessing.predictions import Predictions

Y = np.arange(1000) % 2
GROUPS = np.arange(1000) // 20
PERIODS = np.arange(1000) // 250
# All rows of 40 of the 50 groups are correct.
PREDICTIONS = Predictions(np.full((1000, 2), 0.5), np.where(GROUPS < 40, Y, 1 - Y))


def compute_normal_width(variance, sample_size):
    return INTERVAL_INFLATION * 2 * 1.96 * (variance / sample_size) ** 0.5


@pytest.mark.parametrize(("groups", "sample_size"), [(None, 1000), (GROUPS, 50)], ids=["rows", "groups"])
def test_the_interval_of_accuracy_is_binomial_in_the_independent_units(groups, sample_size):
    estimate = estimate_score(ACCURACY, Y, [PREDICTIONS], groups=groups, random_state=0)
    assert estimate.score == 0.8
    assert estimate.row_count == 1000
    assert estimate.high - estimate.low == pytest.approx(compute_normal_width(0.16, sample_size), rel=0.15)


def test_a_perfect_score_on_few_rows_has_an_interval_below_it():
    predictions = PREDICTIONS.take(slice(0, 10))
    estimate = estimate_score(ACCURACY, Y[:10], [predictions], random_state=0)
    assert estimate.low < 0.9
    assert estimate.high == 1


def test_repeats_are_averaged_and_few_draws_give_a_normal_interval(monkeypatch):
    monkeypatch.setattr(bootstrap, "MAX_RESAMPLED_ROWS", 0)
    y = np.random.default_rng(1).exponential(size=1000)
    repeats = [Predictions(np.full((1000, 1), value), np.full(1000, value)) for value in (0.0, -1.0)]
    estimate = estimate_score(MAE, y, repeats, random_state=0)
    assert estimate.score == pytest.approx(y.mean() + 0.5)
    assert estimate.high - estimate.low == pytest.approx(compute_normal_width(y.var(), 1000), rel=0.3)


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr(bootstrap, "MAX_RESAMPLED_ROWS", 0)


def estimate_from_residuals(residuals, metric=RMSE, **options):
    zeros = np.zeros(len(residuals))
    return estimate_score(metric, residuals, [Predictions(zeros[:, None], zeros)], random_state=0, **options)


def measure_coverage(estimates, true_scores):
    low, high = np.transpose([estimate.get_bounds() for estimate in estimates])
    return np.mean((low <= true_scores) & (true_scores <= high))


@pytest.mark.parametrize(
    ("group_sizes", "reason"),
    [([100], "1 group(s)"), ([50, 50], "2 group(s)"), ([50, 45, 3, 2], "2 of the 4 groups have 95% of the rows")],
)
def test_one_or_two_groups_support_no_interval(group_sizes, reason):
    estimate = estimate_from_residuals(np.full(100, 2.0), groups=np.repeat(range(len(group_sizes)), group_sizes))
    assert (estimate.score, estimate.low, estimate.high) == (2, None, None)
    assert reason in estimate.no_interval_reason


def test_an_undefined_score_has_no_interval():
    estimate = estimate_score(ROC_AUC, np.zeros(1000, int), [PREDICTIONS], random_state=0)
    assert "undefined" in estimate.no_interval_reason


@pytest.mark.parametrize(
    "group_sizes", [[50] * 6, [30] * 10, [10] * 30, [200] + [10] * 15], ids=["6", "10", "30", "dominant"]
)
def test_the_interval_of_rmse_covers_with_few_groups(few_draws, group_sizes):
    rng = np.random.default_rng(0)
    groups = np.repeat(range(len(group_sizes)), group_sizes)
    estimates = []
    for _ in range(100):
        residuals = rng.normal(0, 4, len(group_sizes))[groups] + rng.normal(0, 3, len(groups))
        estimates.append(estimate_from_residuals(residuals, groups=groups))
    assert measure_coverage(estimates, 5) >= 0.88
    assert np.median([estimate.high for estimate in estimates]) < 2.5 * 5


def test_the_interval_of_accuracy_covers_with_six_groups(few_draws):
    rng = np.random.default_rng(0)
    groups = np.arange(1000) * 6 // 1000
    estimates = []
    for _ in range(100):
        is_correct = rng.random(1000) < rng.beta(8, 2, 6)[groups]
        predictions = Predictions(PREDICTIONS.y_score, np.where(is_correct, Y, 1 - Y))
        estimates.append(estimate_score(ACCURACY, Y, [predictions], groups=groups, random_state=0))
    assert measure_coverage(estimates, 0.8) >= 0.88
    assert np.median([estimate.high - estimate.low for estimate in estimates]) < 0.4


def test_equal_sites_with_many_classes_give_about_the_ungrouped_width():
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=2000)
    y_pred = np.where(rng.random(2000) < 0.75, y, rng.integers(10, size=2000))
    predictions = [Predictions(np.eye(10)[y_pred], y_pred)]
    grouped = estimate_score(ACCURACY, y, predictions, groups=np.arange(2000) % 8, random_state=0)
    ungrouped = estimate_score(ACCURACY, y, predictions, random_state=0)
    assert grouped.high - grouped.low == pytest.approx(ungrouped.high - ungrouped.low, rel=0.5)


def test_a_class_in_four_groups_is_as_uncertain_as_one_in_four_rows():
    y = np.repeat([0, 1], [600, 40])
    predictions = Predictions(np.eye(2)[y], y)
    grouped = estimate_score(BALANCED_ACCURACY, y, [predictions], groups=np.arange(640) // 10, random_state=0)
    ungrouped = estimate_score(BALANCED_ACCURACY, y[::10], [predictions.take(slice(0, None, 10))], random_state=0)
    assert grouped.low == pytest.approx(ungrouped.low, abs=0.03)


@pytest.mark.parametrize("nonzero_fraction", [1, 0.1], ids=["lognormal", "zero-inflated"])
def test_the_interval_of_rmse_covers_with_a_heavy_tail(few_draws, nonzero_fraction):
    rng = np.random.default_rng(0)
    sigma = 1.2
    samples = rng.lognormal(0, sigma, (100, 1000)) * (rng.random((100, 1000)) < nonzero_fraction)
    estimates = [estimate_from_residuals(residuals) for residuals in samples]
    assert measure_coverage(estimates, np.sqrt(nonzero_fraction) * np.exp(sigma**2)) >= 0.88


@pytest.mark.parametrize("scale", [1e-12, 1e40])
def test_the_interval_scales_with_the_target(scale):
    residuals = np.random.default_rng(0).normal(size=1000)
    options = {"groups": GROUPS, "periods": PERIODS}
    bounds = estimate_from_residuals(scale * residuals, **options).get_bounds()
    assert np.divide(bounds, scale) == pytest.approx(estimate_from_residuals(residuals, **options).get_bounds())


def test_predictions_without_error_have_an_interval_of_no_width():
    assert estimate_from_residuals(np.zeros(1000), groups=GROUPS, periods=PERIODS).get_bounds() == (0, 0)


def test_the_interval_covers_the_next_period_if_each_has_its_own_bias(few_draws):
    rng = np.random.default_rng(0)
    biases = rng.normal(size=(100, 5))
    estimates = [estimate_from_residuals(row[PERIODS] + rng.normal(size=1000), periods=PERIODS) for row in biases]
    assert measure_coverage(estimates, np.hypot(biases[:, 4], 1)) >= 0.88


def test_a_worsening_score_is_extrapolated_to_the_next_period():
    estimate = estimate_from_residuals(1.0 + PERIODS, MAE, periods=PERIODS)
    assert (estimate.past_score, estimate.score) == pytest.approx((2.5, 5))
    assert "extrapolated from 2.500 in past periods" in estimate.format()


def test_an_improving_score_is_not_extrapolated():
    estimate = estimate_from_residuals(5.0 - PERIODS, MAE, periods=PERIODS)
    assert (estimate.past_score, estimate.score) == (None, 3.5)


def test_one_period_supports_no_interval():
    assert "1 period" in estimate_from_residuals(np.ones(10), periods=np.zeros(10, int)).no_interval_reason
