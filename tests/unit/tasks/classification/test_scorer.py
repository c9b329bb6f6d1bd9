import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import specificity_score
from sklearn import metrics

from foldwise.config.objective import Objective
from foldwise.config.schema import load_config
from foldwise.errors import InputError
from foldwise.metrics.classification import LOG_LOSS, MACRO_F1
from foldwise.postprocessing.operating_point import OperatingPoint
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.tasks.classification.task import ClassificationTask
from tests.support.probabilities import simulate_rare_event

BINARY_SCORER = ClassificationTask(ClassificationTarget(["Bad", "Good"])).scorer
COSTS = {"Bad": {"Good": 5}, "Good": {"Bad": 1}}


def compute_library_scores(y, y_score, y_pred):
    n_classes = y_score.shape[1]
    ranking_scores = y_score if n_classes > 2 else y_score[:, 1]
    scores = {
        "accuracy": metrics.accuracy_score(y, y_pred),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, y_pred),
        "log_loss": metrics.log_loss(y, y_score),
        "roc_auc": metrics.roc_auc_score(y, ranking_scores, multi_class="ovr"),
        "average_precision": metrics.average_precision_score(y, ranking_scores),
    }
    for label in range(n_classes):
        scores[f"roc_auc/{label}"] = metrics.roc_auc_score(y == label, y_score[:, label])
    for average in ("macro", "micro", "weighted", None):
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, y_pred, average=average, zero_division=0)
        specificity = specificity_score(y, y_pred, average=average)
        for name, value in {"precision": precision, "recall": recall, "f1": f1, "specificity": specificity}.items():
            if average:
                scores[f"{average}_{name}"] = value
            else:
                scores |= {f"{name}/{label}": value[label] for label in range(n_classes)}
    return scores


@given(st.integers(0, 10_000), st.integers(2, 6))
def test_all_scores_match_the_libraries(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = np.concatenate([np.arange(n_classes), rng.integers(n_classes, size=40)])
    y_score = rng.integers(1, 4, (len(y), n_classes)) + np.eye(n_classes)[y]  # few distinct values, so they tie
    y_score /= y_score.sum(axis=1, keepdims=True)
    y_pred = rng.integers(max(n_classes - 1, 2), size=len(y))
    task = ClassificationTask.from_labels([str(label) for label in range(n_classes)], y, positive_class="1")

    scores = task.scorer.compute_all_scores(y, Predictions(y_score, y_pred), MACRO_F1)

    expected = compute_library_scores(y, y_score, y_pred)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_macro_f1_ignores_a_class_that_is_neither_true_nor_predicted():
    y = np.array([0, 0, 1, 1])
    predictions = Predictions(np.full((4, 4), 0.25), np.array([0, 2, 1, 1]))
    scores = ClassificationTask(ClassificationTarget(["p", "q", "r", "s"])).scorer.compute_all_scores(
        y, predictions, MACRO_F1
    )
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(y, predictions.y_pred, average="macro"))


def test_the_baseline_predicts_the_class_with_the_lowest_cost():
    y, _ = simulate_rare_event(5000)
    metric = BINARY_SCORER.create_metric(Objective(metric="cost", costs=COSTS))
    baseline = BINARY_SCORER.predict_baseline(y, metric)
    expected_cost = min(5 * np.mean(y == 0), np.mean(y == 1))
    assert metric.score(y, baseline) == pytest.approx(expected_cost)
    assert BINARY_SCORER.compute_score_range(y, metric) == pytest.approx(expected_cost)
    assert BINARY_SCORER.describe_baseline(baseline, metric) == "predicting 'Bad' for every row"


def test_the_baseline_probabilities_are_the_priors_and_do_not_discriminate():
    y = np.array([0, 1, 1, 1])
    baseline = BINARY_SCORER.predict_baseline(y, LOG_LOSS)
    assert baseline.y_score.tolist() == [[0.25, 0.75]] * 4
    assert BINARY_SCORER.compute_discrimination(y, baseline.y_score) == 0.5
    assert BINARY_SCORER.describe_baseline(baseline, LOG_LOSS) == "predicting the same probabilities for every row"


@pytest.mark.parametrize("key", ["min_recall", "min_precision", "flag_share"])
def test_the_metric_has_the_configured_operating_point(key):
    metric = BINARY_SCORER.create_metric(Objective(metric="macro_f1", **{key: 0.7}))
    assert metric.operating_point == OperatingPoint(key, 0.7, class_index=0)


def test_a_multiclass_operating_point_requires_a_positive_class():
    scorer = ClassificationTask(ClassificationTarget(["p", "q", "r"])).scorer
    with pytest.raises(InputError, match="min_recall needs `positive`"):
        scorer.create_metric(Objective(metric="macro_f1", min_recall=0.9))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"metric": "cost"}, "must be set together"),
        ({"costs": COSTS}, "must be set together"),
        ({"min_recall": 0.9, "flag_share": 0.1}, "Choose one"),
        ({"min_recall": 0.9, "decisions": False}, "needs `decisions: true`"),
        ({"metric": "cost", "costs": {"Bda": {"Good": 5}}}, "costs: 'Bda' is not a class"),
        ({"metric": "cost", "costs": {"Bad": {"Good": 0}}}, "no model is needed"),
    ],
)
def test_an_invalid_objective_is_rejected(config, message):
    with pytest.raises(InputError, match=message):
        BINARY_SCORER.create_metric(load_config({"train": "train.csv", "target": "y"} | config).objective)


def test_baseline_of_a_probability_metric_is_not_scored_per_class():
    calls = []
    metric = copy.replace(LOG_LOSS, score_function=lambda *args, **kwargs: calls.append(args) or 0)
    predictions = BINARY_SCORER.predict_baseline(np.array([0, 1, 1, 1]), metric)
    assert predictions.y_score.tolist() == [[0.25, 0.75]] * 4
    assert calls == []
