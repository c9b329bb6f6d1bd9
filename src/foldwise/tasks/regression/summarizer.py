"""Descriptive statistics of predicted values."""

from dataclasses import dataclass
from typing import override

import numpy as np

from foldwise.metrics.sample_weights import compute_mean, normalize_weights
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.parts import ErrorPlotData, Summarizer
from foldwise.tasks.regression.target import RegressionTarget
from foldwise.utils.formatting import format_number
from foldwise.utils.sampling import sample_indices

MAX_PLOTTED_ROWS = 500


@dataclass(frozen=True)
class RegressionSummarizer(Summarizer):
    """Computes the bias of predicted values, and the coverage of their intervals."""

    target: RegressionTarget

    @override
    def get_error_plot_data(
        self, y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> ErrorPlotData:
        indices = sample_indices(len(y), MAX_PLOTTED_ROWS, random_state=0)
        predicted = y_pred[indices].round(self.target.decimals)
        residuals = {"actual": y[indices].tolist(), "predicted": predicted.tolist()}
        sample_weight = normalize_weights(sample_weight)
        if sample_weight is not None:
            residuals["weight"] = sample_weight[indices].tolist()
        return {"residuals": residuals}

    @override
    def compute_calibration(
        self, y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        y_pred, *bounds = y_score.T
        statistics = {"mean_residual": compute_mean(y - y_pred, sample_weight)}
        if bounds:
            low, high = bounds
            statistics["coverage"] = compute_mean((low <= y) & (y <= high), sample_weight)
        return statistics

    @override
    def compute_subgroup_rates(
        self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        calibration = self.compute_calibration(y, predictions.y_score, sample_weight)
        return {"mean_actual": compute_mean(y, sample_weight)} | calibration

    @override
    def count_predictions(self, y_pred: np.ndarray) -> dict[str, int]:
        return {
            f"are above {format_number(quartile)}": int(np.sum(y_pred > quartile)) for quartile in self.target.quartiles
        }
