"""The target, predictor, formatter and summarizer of a fitted classification task."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from foldwise.config.objective import Objective
from foldwise.errors import InputError
from foldwise.metrics.classification import MACRO_F1
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.classification.task import ClassificationTask
from tests.support.probabilities import simulate_rare_event

CLASSES = ["p", "q", "r"]
Y = np.array([1, 1, 1, 0, 2, 2])
TASK = ClassificationTask.from_labels(CLASSES, Y)
Y_PRED = np.array([1, 1, 0, 0, 1, 2])
PREDICTIONS = Predictions(0.7 * np.eye(3)[Y_PRED] + 0.1, Y_PRED)


def test_the_minority_of_two_classes_is_positive():
    target = ClassificationTask.from_labels(["a", "b"], np.array([0, 1, 1])).target
    assert target.positive_class == "a"
    assert target.event_name == "class 'a'"


def test_without_a_positive_class_the_event_is_any_but_the_majority_class():
    assert TASK.target.positive_class is None
    assert TASK.target.event_name == "any class but 'q'"
    assert TASK.target.event_mask.tolist() == [True, False, True]


def test_a_configured_positive_class_is_the_event():
    target = ClassificationTask.from_labels(CLASSES, Y, positive_class="R").target
    assert target.event_mask.tolist() == [False, False, True]


def test_an_unknown_positive_class_is_rejected():
    with pytest.raises(InputError, match="config: positive: 'x' is not a class"):
        ClassificationTask.from_labels(CLASSES, Y, positive_class="x")


def test_unknown_and_missing_labels_cannot_be_scored():
    y, is_valid = TASK.target.encode(pd.Series(["r", "other", None, "p"]))
    assert is_valid.tolist() == [True, False, False, True]
    assert TASK.target.decode(y[is_valid]).tolist() == ["r", "p"]


def test_a_class_with_fewer_rows_than_folds_gets_a_warning():
    [warning] = TASK.target.get_fold_warnings(Y, fold_count=2)
    assert warning.startswith("The class 'p' has 1 labelled row(s), fewer than the 2 folds")


def test_without_a_metric_the_decision_rule_is_the_identity():
    rule = TASK.predictor.fit_decision_rule(PREDICTIONS.y_score, Y, metric=None)
    assert rule.predict(PREDICTIONS.y_score).equals(TASK.predictor.predict_uncalibrated(PREDICTIONS.y_score))


def test_the_decision_rule_applies_the_operating_point_of_the_metric():
    y, y_score = simulate_rare_event(200)
    task = ClassificationTask.from_labels(["Bad", "Good"], y)
    metric = task.scorer.create_metric(Objective(metric="accuracy", flag_share=0.4))
    y_pred = task.predictor.fit_decision_rule(y_score, y, metric).predict(y_score).y_pred
    assert np.mean(y_pred == 0) == 0.4


def test_the_ensemble_loss_is_the_log_loss():
    y_scores = [np.full((6, 3), 1 / 3), np.eye(3)[Y]]
    loss = TASK.predictor.create_ensemble_loss(y_scores, Y, np.ones(6), MACRO_F1)
    assert loss.compute_losses(loss.candidate_values) == pytest.approx([6 * np.log(3), 0], abs=1e-9)


def test_every_class_has_a_probability_column():
    columns = TASK.formatter.get_output_columns(TASK.formatter.round_predictions(PREDICTIONS.take(slice(0, 1))))
    assert {name: values.item() for name, values in columns.items()} == {"p_p": 0.1, "p_q": 0.8, "p_r": 0.1}


def test_shap_values_are_summed_over_the_classes_of_the_event():
    effects, description = TASK.formatter.aggregate_shap_values(np.array([[1, 10, 100]]))
    assert effects.tolist() == [101]
    assert description == "the probability of any class but 'q'"


def test_the_largest_classes_are_plotted_first():
    assert TASK.formatter.select_plotted_outputs(Y) == [1, 2, 0]


def test_subgroup_rates_refer_to_the_event():
    expected = {
        "event_share": 0.5,
        "mean_probability": 0.55,
        "flagged": 0.5,
        "recall": 2 / 3,
        "false_alarm_rate": 1 / 3,
    }
    assert TASK.summarizer.compute_subgroup_rates(Y, PREDICTIONS) == pytest.approx(expected)


def test_predictions_are_counted_by_class():
    assert TASK.summarizer.count_predictions(Y_PRED)["are predicted as 'q'"] == 3


def test_training_rows_are_counted_before_and_after_resampling():
    model = SimpleNamespace(classes_=np.array([1, 2]), class_count_=np.array([3, 3]))
    counts = TASK.summarizer.count_training_rows(Y, model)
    assert [counts[f"rows_before/{label}"] for label in CLASSES] == [1, 3, 2]
    assert [counts[f"rows_after/{label}"] for label in CLASSES] == [0, 3, 3]
