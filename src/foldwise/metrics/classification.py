"""The classification metrics. To add one, add an entry to CLASSIFICATION_METRICS."""

from dataclasses import dataclass
from typing import override

import numpy as np
from sklearn import metrics

from foldwise.metrics import influence
from foldwise.metrics.base import Metric, PseudoObservations, skip_validation
from foldwise.metrics.confusion import compute_balanced_accuracy, compute_macro_f1, count_class_pairs
from foldwise.metrics.sample_weights import compute_mean
from foldwise.postprocessing.decision_weights import (
    DecisionWeighting,
    compute_balanced_weights,
    compute_f1_weights,
    compute_uniform_weights,
)
from foldwise.postprocessing.predictions import Predictions

# Jeffreys' prior: each class gets this many correct predictions, and as many errors.
PRIOR_ROW_COUNT = 0.5


@dataclass(frozen=True, kw_only=True)
class ClassificationMetric(Metric):
    """A metric of predicted classes or class probabilities.

    A metric of probabilities requires an `influence_function`. For a metric of predicted classes it is optional, and
    faster than the numerical derivative.

    Attributes
    ----------
    decision_weighting : callable
        Computes the class weights that suit this metric. An `operating_point` overrides it for the positive class.
    """

    decision_weighting: DecisionWeighting = compute_uniform_weights

    @override
    def score(self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None) -> float:
        with skip_validation():
            if self.needs_probabilities:
                return float(self.score_function(y, predictions.y_score, sample_weight=sample_weight))
            # Pass each distinct (y, y_pred) pair once, so that the library's cost is independent of the row count.
            confusion = count_class_pairs(y, predictions.y_pred, predictions.y_score.shape[1], sample_weight)
            pairs = confusion.nonzero()
            return float(self.score_function(*pairs, sample_weight=confusion[pairs]))

    @override
    def compute_row_contributions(
        self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None
    ) -> np.ndarray:
        if self.influence_function is None and not self.needs_probabilities:
            return influence.compute_numerical_influence(self.score, y, predictions, sample_weight)
        return super().compute_row_contributions(y, predictions, sample_weight)

    @override
    def create_pseudo_observations(self, y: np.ndarray, n_outputs: int) -> PseudoObservations:
        """Return one row for each pair of a true and a predicted class.

        They represent what a small sample cannot rule out: a correct prediction, or an error, where none was observed.
        """
        observed_classes = np.unique(y)
        y_true = np.tile(observed_classes, len(observed_classes))
        y_pred = np.repeat(observed_classes, len(observed_classes))
        error_probability = 1 / (len(y) + 2)
        is_predicted_class = np.arange(n_outputs) == y_pred[:, None]
        y_score = np.where(is_predicted_class, 1 - error_probability, error_probability / (n_outputs - 1))
        other_class_count = max(len(observed_classes) - 1, 1)
        weights = PRIOR_ROW_COUNT / np.where(y_true == y_pred, 1, other_class_count)
        return PseudoObservations(y_true, Predictions(y_score, y_pred), weights)


def compute_accuracy(y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """Return the weighted fraction of correct predictions."""
    return compute_mean(y == y_pred, sample_weight)


def compute_log_loss(y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """Return the log loss in double precision. A class may be absent from `y`."""
    return compute_mean(influence.compute_row_log_losses(y, y_score), sample_weight)


def compute_roc_auc(y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """Return the mean one-vs-rest ROC AUC of the classes that occur in `y`, or NaN if only one does."""
    observed_classes = np.unique(y)
    if len(observed_classes) < 2:
        return np.nan
    is_binary = y_score.shape[1] == 2
    scored_classes = [1] if is_binary else observed_classes.tolist()
    areas = []
    for class_index in scored_classes:
        false_positive_rates, true_positive_rates, _ = metrics.roc_curve(
            y == class_index, y_score[:, class_index], sample_weight=sample_weight
        )
        areas.append(np.trapezoid(true_positive_rates, false_positive_rates))
    return float(np.mean(areas))


MACRO_F1 = ClassificationMetric(
    name="macro_f1",
    title="macro F1",
    description="is the harmonic mean of precision and recall, averaged over the classes. Rare classes count as much "
    "as frequent ones, and 1 is perfect.",
    score_function=compute_macro_f1,
    bounds=(0, 1),
    influence_function=influence.compute_macro_f1_influence,
    decision_weighting=compute_f1_weights,
)
ROC_AUC = ClassificationMetric(
    name="roc_auc",
    title="ROC AUC",
    description="is the probability that a row of a class is ranked above a row of another. 1 is perfect.",
    score_function=compute_roc_auc,
    needs_probabilities=True,
    bounds=(0, 1),
    influence_function=influence.compute_roc_auc_influence,
)
BALANCED_ACCURACY = ClassificationMetric(
    name="balanced_accuracy",
    title="balanced accuracy",
    description="is the fraction of each class that is predicted correctly, averaged over the classes. 1 is perfect.",
    score_function=compute_balanced_accuracy,
    bounds=(0, 1),
    influence_function=influence.compute_balanced_accuracy_influence,
    decision_weighting=compute_balanced_weights,
)
ACCURACY = ClassificationMetric(
    name="accuracy",
    title="accuracy",
    description="is the fraction of rows whose class is predicted correctly.",
    score_function=compute_accuracy,
    bounds=(0, 1),
    influence_function=influence.compute_accuracy_influence,
)
LOG_LOSS = ClassificationMetric(
    name="log_loss",
    title="log loss",
    description="penalizes a low probability for the true class. Lower is better, and 0 is perfect.",
    score_function=compute_log_loss,
    needs_probabilities=True,
    higher_is_better=False,
    bounds=(0, np.inf),
    influence_function=influence.compute_log_loss_influence,
)

# In the order of the leaderboard's columns.
CLASSIFICATION_METRICS = (
    MACRO_F1,
    ROC_AUC,
    BALANCED_ACCURACY,
    ACCURACY,
    LOG_LOSS,
)
