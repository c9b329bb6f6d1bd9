"""The parts of a fitted regression task."""

import numpy as np
import pytest

from foldwise.metrics.rank_weighted_error import compute_rank_weighted_error
from foldwise.metrics.regression import MAE, RMSE
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.regression.task import RegressionTask

Y = np.array([10.0, 20, 30, 40, 100])
TASK = RegressionTask.from_values("price", Y)


def test_outcome_groups_are_bounded_by_the_quartiles():
    codes, names = TASK.target.get_outcome_groups(Y)
    assert codes.tolist() == [0, 0, 1, 2, 3]
    assert len(names) == 4
    assert TASK.target.event_name == f"price {names[-1]}"
    assert TASK.target.is_event(Y).tolist() == [False, False, False, False, True]


def test_strata_have_at_least_twice_the_requested_size():
    assert np.bincount(TASK.target.get_strata(np.arange(200.0), min_stratum_size=50)).tolist() == [100, 100]


@pytest.mark.parametrize(("metric", "expected"), [(RMSE, 40), (MAE, 30)], ids=["mean", "median"])
def test_the_baseline_minimizes_the_metric(metric, expected):
    assert TASK.scorer.predict_baseline(Y, metric).y_pred.tolist() == [expected] * 5


def test_the_score_range_of_rmse_is_the_standard_deviation():
    assert TASK.scorer.compute_score_range(Y, RMSE) == pytest.approx(Y.std())


def test_discrimination_ranges_from_one_half_to_one():
    assert TASK.scorer.compute_discrimination(Y, np.full((5, 1), Y.mean())) == 0.5
    assert TASK.scorer.compute_discrimination(Y, Y[:, None]) == 1


def test_all_scores_are_the_standard_metrics():
    predictions = TASK.predictor.predict_uncalibrated(Y[:, None] + 10)
    expected = {"rmse": 10, "mae": 10, "r2": 0.9, "rank_weighted_error": compute_rank_weighted_error(Y, Y + 10)}
    assert TASK.scorer.compute_all_scores(Y, predictions, MAE) == pytest.approx(expected)


@pytest.mark.parametrize(("metric", "expected"), [(RMSE, 45), (MAE, 15)], ids=["squared", "absolute"])
def test_the_ensemble_loss_follows_the_metric(metric, expected):
    loss = TASK.predictor.create_ensemble_loss([Y[:, None] + 3], Y, np.ones(5), metric)
    assert loss.compute_losses(loss.candidate_values).tolist() == [expected]


@pytest.mark.parametrize(("scale", "expected"), [(1, 12.3457), (1000, 12345.7)])
def test_rounding_follows_the_scale_of_the_target(scale, expected):
    y_pred = np.array([12.3456789]) * scale
    formatter = RegressionTask.from_values("price", Y * scale).formatter
    assert formatter.round_predictions(Predictions(y_pred[:, None], y_pred)).y_pred.tolist() == [expected]


def test_predictions_without_intervals_have_no_bounds_and_no_coverage():
    predictions = Predictions(Y[:, None] - 2, Y - 2)
    assert TASK.formatter.get_output_columns(predictions) == {}
    assert TASK.summarizer.compute_subgroup_rates(Y, predictions) == {"mean_actual": 40, "mean_residual": 2}


def test_predictions_with_intervals_have_bounds_and_coverage():
    predictions = Predictions(np.tile([30.0, 20, 40], (5, 1)), np.full(5, 30.0))
    assert list(TASK.formatter.get_output_columns(predictions)) == ["low", "high"]
    assert TASK.summarizer.compute_calibration(Y, predictions.y_score) == {"mean_residual": 10, "coverage": 0.6}


def test_reasons_are_ranked_by_absolute_effect():
    strengths, effects = TASK.formatter.get_row_attributions(np.array([[-3.0], [1.0]]), predicted_value=30.0)
    assert strengths.tolist() == [3, 1]
    assert effects.tolist() == [-3, 1]


def test_predictions_are_counted_above_every_quartile():
    assert list(TASK.summarizer.count_predictions(Y).values()) == [3, 2, 1]
