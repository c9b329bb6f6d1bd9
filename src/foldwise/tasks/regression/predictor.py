"""From a regressor to predicted values."""

from collections.abc import Iterable
from typing import Any, cast, override

import numpy as np

from foldwise.metrics.base import Metric
from foldwise.metrics.regression import RegressionMetric
from foldwise.metrics.sample_weights import normalize_weights
from foldwise.pipeline.context import StepContext
from foldwise.postprocessing.conformal import ConformalIntervalEstimator
from foldwise.postprocessing.intervals import OutOfFoldRows
from foldwise.postprocessing.linear_correction import LinearCorrection
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.parts import EnsembleLoss, Predictor
from foldwise.tasks.regression.modeling import RegressionModeling
from foldwise.utils.weights import scale_to_effective_size


class RegressionPredictor(Predictor):
    """Predicts values, and fits their linear correction and conformal intervals."""

    score_dtype = np.float64
    tunes_decisions = False

    @override
    def predict_scores(self, model: Any, X: Any) -> np.ndarray:
        return RegressionModeling().predict_scores(model, X, n_outputs=1)

    @override
    def predict_uncalibrated(self, y_score: np.ndarray) -> Predictions:
        return Predictions(y_score, y_score[:, 0])

    @override
    def fit_decision_rule(
        self,
        y_score: np.ndarray,
        y: np.ndarray,
        metric: Metric | None,
        *,
        sample_weight: np.ndarray | None = None,
        is_calibrated: bool = False,
    ) -> LinearCorrection:
        """Fit a linear correction. It is always shrunk, so `is_calibrated` has no effect."""
        if metric is None:
            return self.create_identity_rule()
        weights = normalize_weights(sample_weight)
        row_counts = None if weights is None else scale_to_effective_size(weights)
        return LinearCorrection.from_predictions(
            y_score[:, 0], y, cast(RegressionMetric, metric).error_power, row_counts
        )

    @override
    def create_identity_rule(self) -> LinearCorrection:
        return LinearCorrection()

    @override
    def create_ensemble_loss(
        self, y_scores: Iterable[np.ndarray], y: np.ndarray, sample_weight: np.ndarray, metric: Metric
    ) -> EnsembleLoss:
        """Return the weighted sum of the absolute or squared errors, whichever `metric` is based on."""
        error_power = cast(RegressionMetric, metric).error_power

        def compute_losses(mean_predictions: np.ndarray) -> np.ndarray:
            return np.asarray(np.abs(mean_predictions - y) ** error_power @ sample_weight)

        return EnsembleLoss(np.array([y_score[:, 0] for y_score in y_scores]), compute_losses)

    @override
    def fit_interval_estimator(
        self, rows: OutOfFoldRows, *, context: StepContext, coverage: float
    ) -> ConformalIntervalEstimator:
        return ConformalIntervalEstimator(context, coverage).fit(rows)
