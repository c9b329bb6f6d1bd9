import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from foldwise.metrics.classification import ACCURACY, CLASSIFICATION_METRICS, MACRO_F1
from foldwise.metrics.costs import CostMatrix
from foldwise.metrics.estimation import estimate_score
from foldwise.metrics.regression import MAE, REGRESSION_METRICS, RMSE
from foldwise.metrics.thresholds import compute_gains_table, compute_threshold_table
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.registry import get_task

ROW_COUNT = 60
CLASSES = ["a", "b", "c"]
COST = CostMatrix(np.array([[0, 1, 2], [5, 0, 1], [9, 3, 0]], float)).create_metric()
NUMERICAL_MACRO_F1 = copy.replace(MACRO_F1, name="numerical_macro_f1", influence_function=None)
METRICS = [*CLASSIFICATION_METRICS, COST, NUMERICAL_MACRO_F1, *REGRESSION_METRICS]
ORACLES = {
    "macro_f1": lambda y, item: metrics.f1_score(y, item.y_pred, average="macro"),
    "numerical_macro_f1": lambda y, item: metrics.f1_score(y, item.y_pred, average="macro"),
    "roc_auc": lambda y, item: metrics.roc_auc_score(y, item.y_score, multi_class="ovr"),
    "balanced_accuracy": lambda y, item: metrics.balanced_accuracy_score(y, item.y_pred),
    "accuracy": lambda y, item: metrics.accuracy_score(y, item.y_pred),
    "log_loss": lambda y, item: metrics.log_loss(y, item.y_score),
    "rmse": lambda y, item: metrics.root_mean_squared_error(y, item.y_pred),
    "mae": lambda y, item: metrics.mean_absolute_error(y, item.y_pred),
    "r2": lambda y, item: metrics.r2_score(y, item.y_pred),
}

for_each_metric = pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
integer_weights = st.lists(st.integers(1, 9), min_size=ROW_COUNT, max_size=ROW_COUNT).map(np.array)
seeds = st.integers(0, 1000)
few_examples = settings(max_examples=8, deadline=None)


def simulate_rows(metric, seed=0):
    """Return the task of `metric`, a target, and predictions with ties."""
    rng = np.random.default_rng(seed)
    if metric in REGRESSION_METRICS:
        y = rng.normal(size=ROW_COUNT)
        y_pred = (y + rng.normal(size=ROW_COUNT)).round(1)
        return get_task("regression").fit_labels(pd.Series(y), ["y"]), y, Predictions(y_pred[:, None], y_pred)
    y = np.arange(ROW_COUNT) % 7 % len(CLASSES)
    y_score = rng.dirichlet(np.ones(len(CLASSES)), ROW_COUNT).round(1) + 0.01
    y_score /= y_score.sum(axis=1, keepdims=True)
    task = get_task("classification").fit_labels(pd.Series(CLASSES).take(y), CLASSES)
    return task, y, Predictions(y_score, y_score.argmax(axis=1))


@for_each_metric
@few_examples
@given(seeds, integer_weights)
def test_integer_weights_give_the_score_and_the_contributions_of_repeated_rows(metric, seed, weights):
    task, y, predictions = simulate_rows(metric, seed)
    indices = np.arange(ROW_COUNT).repeat(weights)
    repeated_rows = (y[indices], predictions.take(indices))
    expected_score = ORACLES.get(metric.name, metric.score)(*repeated_rows)
    assert metric.score(y, predictions, weights) == pytest.approx(expected_score)
    contributions = metric.compute_row_contributions(y, predictions, weights)
    np.testing.assert_allclose(contributions[indices], metric.compute_row_contributions(*repeated_rows), atol=1e-3)
    expected_range = task.scorer.compute_score_range(y[indices], metric)
    assert task.scorer.compute_score_range(y, metric, weights) == pytest.approx(expected_range)


@pytest.mark.parametrize("metric", [COST, RMSE], ids=["classification", "regression"])
@few_examples
@given(seeds, integer_weights)
def test_integer_weights_give_the_statistics_of_repeated_rows(metric, seed, weights):
    task, y, predictions = simulate_rows(metric, seed)

    def compute_statistics(y, predictions, sample_weight=None):
        return {
            **task.scorer.compute_all_scores(y, predictions, metric, sample_weight),
            **task.summarizer.compute_calibration(y, predictions.y_score, sample_weight),
            **task.summarizer.compute_subgroup_rates(y, predictions, sample_weight),
            "discrimination": task.scorer.compute_discrimination(y, predictions.y_score, sample_weight),
        }

    indices = np.arange(ROW_COUNT).repeat(weights)
    expected = compute_statistics(y[indices], predictions.take(indices))
    assert compute_statistics(y, predictions, weights) == pytest.approx(expected, abs=1e-5)


def test_threshold_analysis_equals_that_of_repeated_rows():
    _, y, predictions = simulate_rows(ACCURACY)
    arrays = (y == 0, predictions.y_score[:, 0])
    weights = np.tile([1, 2, 6], ROW_COUNT // 3)
    repeated_arrays = [array.repeat(weights) for array in arrays]

    expected_thresholds = compute_threshold_table(*repeated_arrays)
    expected_thresholds[["missed", "false_alarms"]] = expected_thresholds[["missed", "false_alarms"]] / weights.mean()
    pd.testing.assert_frame_equal(compute_threshold_table(*arrays, weights), expected_thresholds)
    ratios = ["lift", "gain", "cumulative_lift"]
    expected_gains = compute_gains_table(*repeated_arrays)[ratios]
    pd.testing.assert_frame_equal(compute_gains_table(*arrays, weights)[ratios], expected_gains)


@pytest.mark.parametrize("metric", [ACCURACY, MAE], ids=lambda metric: metric.name)
def test_an_estimate_is_independent_of_the_unit_of_the_weights(metric):
    _, y, predictions = simulate_rows(metric)
    weights = np.random.default_rng(0).lognormal(size=ROW_COUNT)
    first, second = [
        estimate_score(metric, y, [predictions], sample_weight=unit * weights, random_state=0) for unit in (1e-6, 1e6)
    ]
    assert first.to_dict() == pytest.approx(second.to_dict())
    assert first.effective_row_count == pytest.approx(weights.sum() ** 2 / np.sum(weights**2), abs=0.05)


@pytest.mark.parametrize("metric", [ACCURACY, MAE], ids=lambda metric: metric.name)
def test_equal_weights_give_exactly_the_unweighted_estimate(metric):
    _, y, predictions = simulate_rows(metric)
    estimate = estimate_score(metric, y, [predictions], sample_weight=np.full(ROW_COUNT, 0.7), random_state=0)
    assert estimate == estimate_score(metric, y, [predictions], random_state=0)


def test_two_rows_with_most_of_the_weight_give_no_interval():
    _, y, predictions = simulate_rows(RMSE)
    weights = np.append([551, 551], np.ones(ROW_COUNT - 2))
    estimate = estimate_score(RMSE, y, [predictions], sample_weight=weights, random_state=0)
    assert estimate.no_interval_reason == "2 of the 60 rows have 95% of the weight"


def test_the_trend_over_periods_is_that_of_their_weighted_scores():
    periods = np.arange(3).repeat(20)
    is_heavy = np.arange(ROW_COUNT) % 2 == 0
    y = np.where(is_heavy, 4.0 + 4 * periods, 0)
    predictions = Predictions(np.zeros((ROW_COUNT, 1)), np.zeros(ROW_COUNT))
    weights = np.where(is_heavy, 3, 1) * (1 + periods)
    estimate = estimate_score(MAE, y, [predictions], periods=periods, sample_weight=weights, random_state=0)
    # The periods score 3, 6 and 9, and have 1, 2 and 3 sixths of the weight.
    assert (estimate.past_score, estimate.score) == pytest.approx((7, 12))
