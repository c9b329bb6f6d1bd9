"""The comparison of regressors, on simulated predictions whose true differences are known."""

import copy

import numpy as np
import pytest

from foldwise.comparison.contributions import compute_contributions
from foldwise.comparison.differences import Outcome
from foldwise.comparison.findings import describe_margins
from foldwise.comparison.grid import compare_pipelines
from foldwise.comparison.recommendation import recommend_pipeline
from foldwise.metrics.regression import MAE, R2, RMSE
from foldwise.model_selection.folds import make_folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.splits import Splitter
from foldwise.tasks.regression.task import RegressionTask

FIRST = "mean/none/m0"
SECOND = "mean/none/m1"


def make_regression_folds(y, repeat_count=1):
    splitter = Splitter(RegressionTask.from_values("y", y), y)
    return make_folds(splitter, fold_count=5, repeat_count=repeat_count, holdout_fraction=0, seed=0)


def compare_predictions(y, first_y_pred, second_y_pred, *, metric=RMSE, tune_decisions=True, margin=None):
    folds = make_regression_folds(y)
    contributions = {}
    for name, y_pred in {FIRST: first_y_pred, SECOND: second_y_pred}.items():
        y_scores = [y_pred[split.test_indices, None] for split in folds.splits]
        out_of_fold = OutOfFoldPredictions.from_scores(y_scores, folds, metric if tune_decisions else None)
        contributions[name] = compute_contributions(out_of_fold, folds, metric)
    return compare_pipelines(contributions, folds, metric=metric, tune_decisions=tune_decisions, margin=margin)


def simulate_extreme_rows(first_tail_errors, second_tail_errors):
    """Return a target and two predictions. The first is better on all rows but the four largest."""
    rng = np.random.default_rng(0)
    y = np.sort(rng.normal(size=1500))
    y[-4:] += 100
    first_y_pred = y + rng.normal(0, 0.2, 1500)
    second_y_pred = y + rng.normal(0, 0.4, 1500)
    first_y_pred[-4:] -= first_tail_errors
    second_y_pred[-4:] -= second_tail_errors
    return y, first_y_pred, second_y_pred


@pytest.fixture(scope="module")
def agreeing_predictions():
    return simulate_extreme_rows([20, 0, 0, 0], [0, 30, 20, 20])


@pytest.mark.parametrize("metric", [RMSE, R2], ids=lambda metric: metric.name)
@pytest.mark.parametrize("tune_decisions", [True, False])
def test_rank_weighted_error_decides_where_extreme_rows_dominate(agreeing_predictions, metric, tune_decisions):
    comparison = compare_predictions(*agreeing_predictions, metric=metric, tune_decisions=tune_decisions)
    [pair] = comparison.component_pairs
    assert comparison.contenders == [FIRST]
    assert comparison.defeats[SECOND].criterion.name == "rank_weighted_error"
    assert pair.winner == "m0"


@pytest.mark.parametrize("second_tail_errors", [[0, 0, 0, 0], [0, 0, 25, 25]], ids=["opposed", "tied"])
def test_rank_weighted_error_does_not_decide_without_the_primary_metric(second_tail_errors):
    comparison = compare_predictions(*simulate_extreme_rows([25, 25, 0, 0], second_tail_errors))
    [pair] = comparison.component_pairs
    _, secondary_difference = pair.differences
    assert secondary_difference.is_significant
    assert comparison.defeats == {}
    assert pair.outcome is Outcome.INCONCLUSIVE


def test_leader_is_best_by_the_primary_metric():
    comparison = compare_predictions(*simulate_extreme_rows([25, 25, 0, 0], [0, 0, 0, 0]))
    assert recommend_pipeline(comparison, {FIRST: 0, SECOND: 0}).leader == SECOND


def test_mae_is_the_only_criterion(agreeing_predictions):
    comparison = compare_predictions(*agreeing_predictions, metric=MAE)
    assert [criterion.name for criterion in comparison.criteria] == ["mae"]


def test_verdict_explains_when_the_rank_weighted_error_decides(agreeing_predictions):
    assert "decides only where RMSE favors the same side" in describe_margins(
        compare_predictions(*agreeing_predictions)
    )


@pytest.mark.parametrize("metric", [RMSE, MAE], ids=lambda metric: metric.name)
@pytest.mark.parametrize("scale", [1e-100, 1e-12, 1e40, 1e100])
def test_comparison_is_independent_of_the_scale(agreeing_predictions, metric, scale):
    expected = compare_predictions(*agreeing_predictions, metric=metric)
    scaled = compare_predictions(*(scale * values for values in agreeing_predictions), metric=metric)
    [expected_pair] = expected.component_pairs
    [scaled_pair] = scaled.component_pairs
    assert scaled.contenders == expected.contenders
    assert scaled_pair.differences[0].half_width / scale == pytest.approx(expected_pair.differences[0].half_width)
    assert scaled_pair.sample_size_factor == pytest.approx(expected_pair.sample_size_factor)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e40])
def test_floating_point_error_rules_out_no_pipeline(scale):
    y = scale * np.random.default_rng(0).normal(size=500)
    assert compare_predictions(y, y, y * (1 + 1e-15), tune_decisions=False).defeats == {}


@pytest.mark.parametrize(("row_count", "expected"), [(400, 3), (1000, 2), (1500, 2), (1501, 1)])
def test_small_table_is_cross_validated_at_least_twice(row_count, expected):
    y = np.random.default_rng(0).normal(size=row_count)
    assert len(make_regression_folds(y, repeat_count=None).repeats) == expected


def test_intervals_of_differences_are_widened_by_the_metric(agreeing_predictions):
    def get_half_width(metric):
        [pair] = compare_predictions(*agreeing_predictions, metric=metric).component_pairs
        return pair.differences[0].half_width

    assert get_half_width(RMSE) == pytest.approx(RMSE.width_factor * get_half_width(copy.replace(RMSE, width_factor=1)))


def simulate_accurate_predictions(error_ratio):
    """Return a target with a standard deviation of 1, and two predictions with an RMSE of 0.13 and a multiple of it."""
    y, errors, noise = np.random.default_rng(0).normal(size=(3, 5000))
    return y, y + 0.13 * errors, y + 0.13 * error_ratio * (errors + 0.02 * noise)


@pytest.mark.parametrize("metric", [RMSE, MAE, R2], ids=lambda metric: metric.name)
@pytest.mark.parametrize(("error_ratio", "expected"), [(1.06, Outcome.BETTER), (1.01, Outcome.EQUIVALENT)])
def test_margin_is_relative_to_the_error_of_an_accurate_model(metric, error_ratio, expected):
    [pair] = compare_predictions(*simulate_accurate_predictions(error_ratio), metric=metric).component_pairs
    assert pair.outcome is expected


def test_configured_margin_is_not_lowered():
    comparison = compare_predictions(*simulate_accurate_predictions(1.06), margin=0.05)
    assert comparison.criteria[0].margin == 0.05


def test_perfect_predictions_are_equivalent():
    y, _, _ = simulate_accurate_predictions(1)
    [pair] = compare_predictions(y, y, y * (1 + 1e-15)).component_pairs
    assert pair.outcome is Outcome.EQUIVALENT
