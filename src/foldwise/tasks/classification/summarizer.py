"""Descriptive statistics of predicted classes and probabilities."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np

from foldwise.metrics.calibration import compute_calibration_scores
from foldwise.metrics.confusion import compute_confusion_matrix
from foldwise.metrics.sample_weights import compute_mean
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.tasks.parts import ErrorPlotData, Summarizer
from foldwise.utils.weights import take_weights


@dataclass(frozen=True)
class ClassificationSummarizer(Summarizer):
    """Computes counts by class, and the calibration and rates of the target's event."""

    target: ClassificationTarget

    @override
    def count_training_rows(self, y: np.ndarray, model: Any) -> dict[str, float]:
        resampled_counts = np.bincount(model.classes_, model.class_count_, minlength=self.target.n_outputs)
        counts_before = self.target.label_class_values("rows_before", self.target.count_classes(y))
        counts_after = self.target.label_class_values("rows_after", resampled_counts)
        return counts_before | counts_after

    @override
    def get_error_plot_data(
        self, y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> ErrorPlotData:
        return {"confusion": compute_confusion_matrix(y, y_pred, self.target.n_outputs, sample_weight).tolist()}

    @override
    def compute_calibration(
        self, y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        probability = self.target.get_event_probability(y_score)
        return compute_calibration_scores(self.target.is_event(y), probability, sample_weight)

    @override
    def compute_subgroup_rates(
        self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        is_event = self.target.is_event(y)
        is_flagged = self.target.is_event(predictions.y_pred)
        # A subgroup without events, or with events only, gets NaN for the undefined rate.
        return {
            "event_share": compute_mean(is_event, sample_weight),
            "mean_probability": compute_mean(self.target.get_event_probability(predictions.y_score), sample_weight),
            "flagged": compute_mean(is_flagged, sample_weight),
            "recall": compute_mean(is_flagged[is_event], take_weights(sample_weight, is_event)),
            "false_alarm_rate": compute_mean(is_flagged[~is_event], take_weights(sample_weight, ~is_event)),
        }

    @override
    def count_predictions(self, y_pred: np.ndarray) -> dict[str, int]:
        counts = self.target.count_classes(y_pred).tolist()
        return {f"are predicted as {label!r}": count for label, count in zip(self.target.classes, counts, strict=True)}
