import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from foldwise.metrics.costs import CostMatrix
from foldwise.postprocessing.class_decisions import ClassDecisionRule
from foldwise.postprocessing.predictions import Predictions
from tests.support.probabilities import simulate_rare_event

CLASSES = ["Bad", "Good"]
METRIC = CostMatrix.from_mapping({"Bad": {"Good": 5}, "Good": {"Bad": 1}}, CLASSES).create_metric()


def test_two_classes_are_predicted_at_the_threshold_that_the_costs_imply():
    y, y_score = simulate_rare_event(5000)
    rule = ClassDecisionRule.from_scores(y_score, y, METRIC.decision_weighting)
    predictions = rule.predict(y_score)
    assert rule.describe(CLASSES)["thresholds"]["Bad"] == pytest.approx(1 / 6)
    np.testing.assert_array_equal(predictions.y_pred == 0, predictions.y_score[:, 0] > 1 / 6)


def test_the_score_is_the_mean_cost_of_the_confusion_matrix():
    y, y_score = simulate_rare_event(5000)
    predictions = Predictions(y_score, y_score.argmax(axis=1))
    expected = (confusion_matrix(y, predictions.y_pred) * [[0, 5], [1, 0]]).sum() / 5000
    assert METRIC.score(y, predictions) == pytest.approx(expected)
    assert METRIC.compute_row_contributions(y, predictions).mean() == pytest.approx(expected)


def test_multiclass_predictions_minimize_the_expected_cost():
    cost_matrix = CostMatrix.from_mapping({"low": {"high": 9}, "HIGH": {"low": 9}}, ["low", "middle", "high"])
    y_score = np.array([[0.5, 0.1, 0.4], [0.97, 0.02, 0.01]])
    utilities = cost_matrix.create_metric().decision_weighting(y_score, np.array([0, 0]), np.ones(2))
    assert ClassDecisionRule(None, utilities).predict(y_score).y_pred.tolist() == [1, 0]
