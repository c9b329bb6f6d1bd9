"""The metrics and the baseline for regression."""

from typing import cast, override

import numpy as np

from foldwise.config.objective import Objective
from foldwise.metrics.base import Metric
from foldwise.metrics.collection import MetricCollection
from foldwise.metrics.regression import MAE, R2, RANK_WEIGHTED_ERROR, REGRESSION_METRICS, RMSE, RegressionMetric
from foldwise.metrics.sample_weights import compute_mean, compute_quantile, normalize_weights
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.base import REGRESSION
from foldwise.tasks.parts import Scorer
from foldwise.utils.formatting import format_number

METRICS = MetricCollection(
    task_name=REGRESSION,
    standard=REGRESSION_METRICS,
    displayed_names=("mae", "r2", "rank_weighted_error"),
    # A few extreme rows can make every difference in RMSE inconclusive.
    secondary_criteria=(RANK_WEIGHTED_ERROR,),
    signal_metrics=(RMSE, MAE),
)


class RegressionScorer(Scorer):
    """Scores predicted values."""

    # The RMSE of a single repeat depends too much on which extreme rows share a fold.
    min_small_table_repeats = 2

    @override
    def create_metric(self, objective: Objective) -> Metric:
        return METRICS.get_metric(objective.metric)

    @override
    def compute_main_scores(
        self, y: np.ndarray, predictions: Predictions, metric: Metric, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        return METRICS.compute_scores(y, predictions, metric, sample_weight)

    @override
    def predict_baseline(self, y: np.ndarray, metric: Metric, sample_weight: np.ndarray | None = None) -> Predictions:
        """Predict the median for a metric of absolute errors, and otherwise the mean."""
        uses_absolute_errors = cast(RegressionMetric, metric).error_power == 1
        sample_weight = normalize_weights(sample_weight)
        value = compute_quantile(y, 0.5, sample_weight) if uses_absolute_errors else compute_mean(y, sample_weight)
        return Predictions(np.full((len(y), 1), value), np.full(len(y), value))

    @override
    def describe_baseline(self, baseline_predictions: Predictions, metric: Metric) -> str:
        return f"predicting {format_number(baseline_predictions.y_pred[0])} for every row"

    @override
    def predict_perfectly(self, y: np.ndarray) -> Predictions:
        return Predictions(y[:, None], y)

    @override
    def compute_discrimination(
        self, y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> float:
        """Return R², mapped from the range 0 to 1 onto the range 0.5 to 1."""
        return (1 + R2.score(y, Predictions(y_score, y_score[:, 0]), sample_weight)) / 2
