"""The metrics and the baseline for classification."""

import copy
from dataclasses import dataclass
from typing import override

import numpy as np

from foldwise.config.objective import Objective
from foldwise.errors import InputError
from foldwise.metrics.base import Metric
from foldwise.metrics.classification import CLASSIFICATION_METRICS, LOG_LOSS, ROC_AUC
from foldwise.metrics.collection import MetricCollection
from foldwise.metrics.confusion import compute_averaged_scores, compute_class_scores, compute_confusion_matrix
from foldwise.metrics.costs import CostMatrix
from foldwise.metrics.sample_weights import normalize_weights
from foldwise.postprocessing.operating_point import OperatingPoint
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.base import CLASSIFICATION
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.tasks.parts import Scorer

METRICS = MetricCollection(
    task_name=CLASSIFICATION,
    standard=CLASSIFICATION_METRICS,
    # This 0-1 loss provides the name and the direction. `create_metric` replaces it with the config's costs.
    optional=(CostMatrix(1 - np.eye(2)).create_metric(),),
    displayed_names=("roc_auc", "log_loss"),
    # Log loss separates pipelines far more sharply than a metric of predicted classes.
    secondary_criteria=(LOG_LOSS,),
    signal_metrics=(LOG_LOSS, ROC_AUC),
)


@dataclass(frozen=True)
class ClassificationScorer(Scorer):
    """Scores predicted classes and probabilities."""

    target: ClassificationTarget

    @override
    def create_metric(self, objective: Objective) -> Metric:
        """Return the metric of `objective`, with its costs and its operating point."""
        metric = METRICS.get_metric(objective.metric)
        if objective.costs:
            try:
                metric = CostMatrix.from_mapping(objective.costs, self.target.classes).create_metric()
            except InputError as error:
                raise InputError(f"config: costs: {error}") from None
        if objective.operating_point is None:
            return metric

        key, value = objective.operating_point
        if not self.target.positive_class:
            raise InputError(f"config: {key} needs `positive`, since there are more than two classes.")
        return copy.replace(metric, operating_point=OperatingPoint(key, value, self.target.focus_index))

    @override
    def compute_main_scores(
        self, y: np.ndarray, predictions: Predictions, metric: Metric, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        return METRICS.compute_scores(y, predictions, metric, sample_weight)

    @override
    def compute_all_scores(
        self, y: np.ndarray, predictions: Predictions, metric: Metric, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """Return the averages over the classes, the scores of each class as `f1/LABEL`, and the main scores."""
        sample_weight = normalize_weights(sample_weight)
        confusion = compute_confusion_matrix(y, predictions.y_pred, self.target.n_outputs, sample_weight)
        class_scores = compute_class_scores(y, predictions.y_score, confusion, sample_weight)
        scores = compute_averaged_scores(confusion)
        averaged_classes = [self.target.focus_index] if self.target.is_binary else np.unique(y).tolist()
        scores["average_precision"] = float(class_scores["average_precision"][averaged_classes].mean())
        for name, values in class_scores.items():
            scores |= self.target.label_class_values(name, values)
        for reported_metric in METRICS.list_reported(metric):
            if reported_metric.name == ROC_AUC.name and not self.target.is_binary:
                scores[ROC_AUC.name] = float(class_scores["roc_auc"][averaged_classes].mean())
            elif reported_metric.name not in scores:
                scores[reported_metric.name] = reported_metric.score(y, predictions, sample_weight)
        return scores

    @override
    def predict_baseline(self, y: np.ndarray, metric: Metric, sample_weight: np.ndarray | None = None) -> Predictions:
        """Return the class priors as probabilities, and the single class that scores best as the prediction."""
        class_counts = np.bincount(y, normalize_weights(sample_weight), self.target.n_outputs)
        y_score = np.tile(class_counts / class_counts.sum(), (len(y), 1))
        if metric.needs_probabilities:  # Every class then scores the same.
            return Predictions(y_score, np.zeros(len(y), int))
        observed_classes = np.flatnonzero(class_counts)

        def score_constant_class(class_index: int) -> float:
            # One weighted row per observed class represents all rows.
            row_count = len(observed_classes)
            predictions = Predictions(y_score[:row_count], np.full(row_count, class_index))
            return metric.compute_signed_score(observed_classes, predictions, class_counts[observed_classes])

        best_class = max(range(self.target.n_outputs), key=score_constant_class)
        return Predictions(y_score, np.full(len(y), best_class))

    @override
    def describe_baseline(self, baseline_predictions: Predictions, metric: Metric) -> str:
        if metric.needs_probabilities:
            return "predicting the same probabilities for every row"
        return f"predicting {self.target.classes[baseline_predictions.y_pred[0]]!r} for every row"

    @override
    def predict_perfectly(self, y: np.ndarray) -> Predictions:
        return Predictions(np.eye(self.target.n_outputs)[y], y)

    @override
    def compute_discrimination(
        self, y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> float:
        """Return the ROC AUC."""
        return ROC_AUC.score(y, Predictions(y_score, y_score.argmax(axis=1)), sample_weight)
