"""Integer weights give the calibration, decisions, ensembles and intervals of repeated rows."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from foldwise.model_selection.folds import make_folds
from foldwise.model_selection.splits import Split
from foldwise.pipeline.context import StepContext
from foldwise.postprocessing.class_decisions import ClassDecisionRule
from foldwise.postprocessing.conformal import ConformalIntervalEstimator
from foldwise.postprocessing.decision_weights import compute_balanced_weights, compute_f1_weights
from foldwise.postprocessing.intervals import OutOfFoldRows
from foldwise.postprocessing.linear_correction import LinearCorrection
from foldwise.postprocessing.operating_point import OperatingPoint
from foldwise.postprocessing.predictions import Predictions
from tests.support.studies import make_selector
from tests.support.training import make_splitter


def make_scores(row_count=400, class_count=3):
    """Return labels, noisy probabilities, and integer weights that depend on the label."""
    rng = np.random.default_rng(0)
    y = rng.integers(class_count, size=row_count)
    y_score = softmax(1.5 * np.eye(class_count)[y] + rng.normal(size=(row_count, class_count)), axis=1)
    return y, y_score, rng.integers(2, 5, row_count) * np.where(y == 0, 3, 1)


@pytest.mark.parametrize(
    ("weighting", "options"),
    [
        (compute_f1_weights, {}),
        (compute_balanced_weights, {"is_calibrated": True}),
        (compute_f1_weights, {"operating_point": OperatingPoint("min_recall", 0.8, 1)}),
        (compute_f1_weights, {"operating_point": OperatingPoint("min_precision", 0.7, 1)}),
        (compute_f1_weights, {"operating_point": OperatingPoint("flag_share", 0.2, 1)}),
    ],
)
def test_class_decision_rule_equals_that_of_repeated_rows(weighting, options):
    y, y_score, counts = make_scores()
    rule = ClassDecisionRule.from_scores(y_score, y, weighting, sample_weight=counts, **options)
    expected = ClassDecisionRule.from_scores(y_score.repeat(counts, axis=0), y.repeat(counts), weighting, **options)
    np.testing.assert_allclose(rule.calibrate(y_score), expected.calibrate(y_score), atol=2e-3)
    np.testing.assert_allclose(rule.weights, expected.weights, rtol=0.01)
    np.testing.assert_array_equal(rule.predict(y_score).y_pred, expected.predict(y_score).y_pred)


@pytest.mark.parametrize("error_power", [1, 2])
def test_linear_correction_equals_that_of_repeated_rows(error_power):
    rng = np.random.default_rng(0)
    y_pred = rng.normal(size=1000)
    counts = rng.choice([1, 9], 1000)
    y = np.where(counts == 9, 2 + 1.5 * y_pred, y_pred) + rng.normal(0, 0.3, 1000)
    correction = LinearCorrection.from_predictions(y_pred, y, error_power, counts)
    expected = LinearCorrection.from_predictions(y_pred.repeat(counts), y.repeat(counts), error_power)
    assert (correction.intercept, correction.slope) == pytest.approx((expected.intercept, expected.slope), abs=0.03)
    assert correction.intercept > 1.7


def repeat_fold_rows(folds, counts):
    """Return unweighted folds in which each row occurs `counts` times."""
    source_indices = np.arange(len(counts)).repeat(counts)
    splits = [Split(*(np.flatnonzero(np.isin(source_indices, part)) for part in split)) for split in folds.splits]
    splitter = make_splitter(folds.y[source_indices])
    return copy.replace(folds, splitter=splitter, splits=splits, development_indices=np.arange(len(source_indices)))


def test_ensemble_weights_equal_those_of_repeated_rows():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    counts = rng.choice([1, 8], 600)
    y_scores = {
        name: softmax(np.eye(2)[y] * np.where(counts == count, 2, 0)[:, None] + rng.normal(size=(600, 2)), axis=1)
        for name, count in {"light": 1, "heavy": 8}.items()
    }
    splitter = copy.replace(make_splitter(y), weights=counts.astype(float))
    folds = make_folds(splitter, fold_count=3, repeat_count=1, holdout_fraction=0, seed=0)
    ensemble = make_selector(y, y_scores, folds=folds).fit_ensemble()
    repeated_scores = {name: y_score.repeat(counts, axis=0) for name, y_score in y_scores.items()}
    expected = make_selector(y.repeat(counts), repeated_scores, folds=repeat_fold_rows(folds, counts)).fit_ensemble()
    assert ensemble.weights == pytest.approx(expected.weights)
    assert ensemble.weights["heavy"] > 0.9
    np.testing.assert_allclose(ensemble.predict(y_scores).y_score, expected.predict(y_scores).y_score, atol=0.03)


def make_residual_rows(seed, row_count=2000):
    """Return rows whose residuals are wider where their weight is higher, which no feature shows."""
    rng = np.random.default_rng(seed)
    counts = rng.choice([1, 6], row_count, p=[0.7, 0.3])
    return pd.DataFrame({"x": rng.integers(3, size=row_count) * 1.0}), rng.normal(0, counts), counts


def predict_bounds(rows, features):
    estimator = ConformalIntervalEstimator(StepContext(task="regression"), coverage=0.9).fit(rows)
    y_pred = np.zeros(len(features))
    return estimator.add_intervals(features, Predictions(y_pred[:, None], y_pred)).y_score[:, 1:]


def test_prediction_intervals_are_those_of_repeated_rows_and_cover_by_weight():
    features, y, counts = make_residual_rows(seed=0)
    rows = OutOfFoldRows(features, y, np.zeros(len(y)), fold_sizes=[1000, 1000], sample_weight=counts)
    repeated_rows = OutOfFoldRows(
        features.loc[features.index.repeat(counts)].reset_index(drop=True),
        y.repeat(counts),
        np.zeros(counts.sum()),
        fold_sizes=[counts[:1000].sum(), counts[1000:].sum()],
    )
    new_features, new_y, new_counts = make_residual_rows(seed=1, row_count=10_000)
    bounds = predict_bounds(rows, new_features)
    np.testing.assert_allclose(bounds, predict_bounds(repeated_rows, new_features), rtol=0.02)
    is_covered = (bounds[:, 0] <= new_y) & (new_y <= bounds[:, 1])
    assert np.average(is_covered, weights=new_counts) == pytest.approx(0.9, abs=0.025)
