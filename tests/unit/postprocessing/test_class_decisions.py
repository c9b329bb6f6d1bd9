import numpy as np
import pytest

from foldwise.metrics.classification import ACCURACY, BALANCED_ACCURACY, LOG_LOSS, MACRO_F1, ROC_AUC
from foldwise.postprocessing.class_decisions import ClassDecisionRule, ClassThreshold
from foldwise.postprocessing.decision_weights import compute_uniform_weights
from foldwise.postprocessing.predictions import Predictions
from tests.support.probabilities import simulate_classes


def predict_most_probable(y_score):
    return Predictions(y_score, y_score.argmax(axis=1))


@pytest.mark.parametrize("metric", [MACRO_F1, BALANCED_ACCURACY], ids=lambda metric: metric.name)
@pytest.mark.parametrize("priors", [[0.95, 0.05], [0.8, 0.12, 0.05, 0.03]])
@pytest.mark.parametrize("decimals", [1, 9], ids=["tied", "distinct"])
def test_weights_outperform_the_most_probable_class_on_new_rows(priors, metric, decimals):
    y, y_score = simulate_classes(12_000, priors, signal=1)
    y_score = y_score.round(decimals)
    rule = ClassDecisionRule.from_scores(y_score[:4000], y[:4000], metric.decision_weighting)
    tuned_score = metric.score(y[4000:], rule.predict(y_score[4000:]))
    assert tuned_score > metric.score(y[4000:], predict_most_probable(y_score[4000:])) + 0.02


def test_weights_do_not_lower_the_score_of_well_separated_classes():
    y, y_score = simulate_classes(30_000, [0.92, 0.05, 0.03], signal=3.5)
    rule = ClassDecisionRule.from_scores(y_score[:2500], y[:2500], MACRO_F1.decision_weighting)
    assert rule.weights.min() > 0.7
    assert MACRO_F1.score(y, rule.predict(y_score)) > MACRO_F1.score(y, predict_most_probable(y_score)) - 0.003


@pytest.mark.parametrize("metric", [ACCURACY, LOG_LOSS, ROC_AUC], ids=lambda metric: metric.name)
def test_other_metrics_have_uniform_weights(metric):
    y, y_score = simulate_classes(500, [0.8, 0.2])
    assert ClassDecisionRule.from_scores(y_score, y, metric.decision_weighting).weights.tolist() == [1, 1]


@pytest.mark.parametrize(("row_count", "exponent", "min_weight", "max_weight"), [(120, 1, 0, 0.5), (5000, 0.6, 0.9, 1)])
def test_recalibration_is_shrunk_according_to_the_evidence(row_count, exponent, min_weight, max_weight):
    rng = np.random.default_rng(0)
    true_probabilities = rng.dirichlet(np.full(8, 0.2), row_count)
    y = np.array([rng.choice(8, p=probabilities) for probabilities in true_probabilities])
    y_score = true_probabilities**exponent
    y_score /= y_score.sum(axis=1, keepdims=True)
    rule = ClassDecisionRule.from_scores(y_score, y, compute_uniform_weights, is_calibrated=True)
    assert min_weight <= rule.calibrator.mixing_weight <= max_weight


def test_binary_weights_are_described_as_thresholds():
    description = ClassDecisionRule(None, np.array([1.0, 3.0])).describe(["no", "yes"])
    assert description == {"weights": {"no": 1, "yes": 3}, "thresholds": {"no": 0.75, "yes": 0.25}}


def test_multiclass_weights_have_no_thresholds():
    assert list(ClassDecisionRule(None, np.ones(3)).describe(["a", "b", "c"])) == ["weights"]


def test_a_threshold_overrides_the_weights_for_its_class():
    rule = ClassDecisionRule(None, np.ones(3), ClassThreshold(class_index=2, min_probability=0.2))
    assert rule.predict(np.array([[0.7, 0.1, 0.2], [0.3, 0.6, 0.1]])).y_pred.tolist() == [2, 1]
    assert rule.describe(["a", "b", "c"])["thresholds"] == {"c": 0.2}
