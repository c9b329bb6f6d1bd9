import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.metrics.classification import CLASSIFICATION_METRICS, LOG_LOSS, ROC_AUC
from foldwise.metrics.regression import REGRESSION_METRICS
from foldwise.postprocessing.predictions import Predictions

ROW_COUNT = 60
LABEL_METRICS = [metric for metric in CLASSIFICATION_METRICS if not metric.needs_probabilities]


def simulate_predictions(seed, n_classes):
    """Return unequal classes, probabilities with ties, and random predicted classes."""
    rng = np.random.default_rng(seed)
    y = np.arange(ROW_COUNT) % 7 % n_classes
    y_score = rng.dirichlet(np.ones(n_classes), ROW_COUNT).round(1) + 0.01
    y_score /= y_score.sum(axis=1, keepdims=True)
    return y, Predictions(y_score, rng.integers(n_classes, size=ROW_COUNT))


def assert_contribution_is_derivative(metric, y, predictions, row_index, step):
    contributions = metric.compute_row_contributions(y, predictions)
    sample_weight = np.ones(ROW_COUNT)
    sample_weight[row_index] += step
    derivative = (metric.score(y, predictions, sample_weight) - metric.score(y, predictions)) / step
    assert contributions[row_index] - contributions.mean() == pytest.approx(derivative * ROW_COUNT, abs=1e-3)


@pytest.mark.parametrize("metric", CLASSIFICATION_METRICS, ids=lambda metric: metric.name)
@given(st.integers(0, 1000), st.integers(2, 4))
def test_a_classification_contribution_is_the_derivative_by_the_row_weight(metric, seed, n_classes):
    y, predictions = simulate_predictions(seed, n_classes)
    assert_contribution_is_derivative(metric, y, predictions, row_index=seed % ROW_COUNT, step=1e-5)


@pytest.mark.parametrize("metric", REGRESSION_METRICS, ids=lambda metric: metric.name)
@given(st.integers(0, 1000))
def test_a_regression_contribution_is_the_derivative_by_the_row_weight(metric, seed):
    y, y_pred = np.random.default_rng(seed).normal(size=(2, ROW_COUNT))
    assert_contribution_is_derivative(metric, y, Predictions(y_pred[:, None], y_pred), row_index=0, step=1e-6)


@pytest.mark.parametrize("metric", LABEL_METRICS, ids=lambda metric: metric.name)
@given(st.integers(0, 1000), st.integers(2, 4))
def test_the_numerical_influence_equals_the_analytic_one(metric, seed, n_classes):
    y, predictions = simulate_predictions(seed, n_classes)
    analytic = metric.compute_row_contributions(y, predictions)
    numerical = copy.replace(metric, influence_function=None).compute_row_contributions(y, predictions)
    np.testing.assert_allclose(numerical, analytic - analytic.mean(), atol=2e-3)


def test_a_metric_of_probabilities_requires_an_influence_function():
    with pytest.raises(ValueError, match="'log_loss' requires an `influence_function`"):
        copy.replace(LOG_LOSS, influence_function=None).compute_row_contributions(*simulate_predictions(0, 2))


def test_roc_auc_of_a_single_class_is_undefined_and_has_no_influence():
    _, predictions = simulate_predictions(0, 2)
    y = np.zeros(ROW_COUNT, int)
    assert np.isnan(ROC_AUC.score(y, predictions))
    assert not ROC_AUC.compute_row_contributions(y, predictions).any()
