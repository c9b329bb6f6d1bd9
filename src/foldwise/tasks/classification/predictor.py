"""From a classifier to predicted classes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, cast, override

import numpy as np

from foldwise.metrics.base import Metric
from foldwise.metrics.classification import ClassificationMetric
from foldwise.pipeline.context import StepContext
from foldwise.postprocessing.class_decisions import ClassDecisionRule
from foldwise.postprocessing.intervals import NullIntervalEstimator, OutOfFoldRows
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.classification.modeling import ClassificationModeling
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.tasks.parts import EnsembleLoss, Predictor
from foldwise.utils.weights import scale_to_effective_size

# Keeps the log loss finite where an ensemble gives the true class a probability of zero.
LIKELIHOOD_OFFSET = 1e-12


def _convert_to_row_counts(sample_weight: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Rescale the weights so that the class of least weight, which limits the evidence, has its effective size."""
    class_codes = np.unique_inverse(y).inverse_indices
    is_rarest = class_codes == np.bincount(class_codes, sample_weight).argmin()
    return scale_to_effective_size(sample_weight, sample_weight[is_rarest])


@dataclass(frozen=True)
class ClassificationPredictor(Predictor):
    """Predicts class probabilities, and fits their calibration and decision weights."""

    target: ClassificationTarget

    score_dtype = np.float32
    tunes_decisions = True

    @override
    def predict_scores(self, model: Any, X: Any) -> np.ndarray:
        return ClassificationModeling().predict_scores(model, X, self.target.n_outputs)

    @override
    def predict_uncalibrated(self, y_score: np.ndarray) -> Predictions:
        return Predictions(y_score, y_score.argmax(axis=1))

    @override
    def fit_decision_rule(
        self,
        y_score: np.ndarray,
        y: np.ndarray,
        metric: Metric | None,
        *,
        sample_weight: np.ndarray | None = None,
        is_calibrated: bool = False,
    ) -> ClassDecisionRule:
        if metric is None:
            return self.create_identity_rule()
        return ClassDecisionRule.from_scores(
            y_score,
            y,
            cast(ClassificationMetric, metric).decision_weighting,
            sample_weight=None if sample_weight is None else _convert_to_row_counts(sample_weight, y),
            is_calibrated=is_calibrated,
            operating_point=metric.operating_point,
        )

    @override
    def create_identity_rule(self) -> ClassDecisionRule:
        return ClassDecisionRule(calibrator=None, weights=np.ones(self.target.n_outputs))

    @override
    def create_ensemble_loss(
        self, y_scores: Iterable[np.ndarray], y: np.ndarray, sample_weight: np.ndarray, metric: Metric
    ) -> EnsembleLoss:
        """Return the log loss, whatever `metric` is.

        It has far less variance than a count of correct predictions, and the decisions are tuned afterwards.
        """

        def compute_log_losses(mean_likelihoods: np.ndarray) -> np.ndarray:
            return np.asarray(-np.log(mean_likelihoods + LIKELIHOOD_OFFSET) @ sample_weight)

        row_indices = np.arange(len(y))
        likelihoods = np.array([y_score[row_indices, y] for y_score in y_scores])
        return EnsembleLoss(likelihoods, compute_log_losses)

    @override
    def fit_interval_estimator(
        self, rows: OutOfFoldRows, *, context: StepContext, coverage: float
    ) -> NullIntervalEstimator:
        return NullIntervalEstimator()
