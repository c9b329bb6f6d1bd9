"""The regression metrics. To add one, add an entry to REGRESSION_METRICS.

Each is computed from predictions in the units of the target, whatever scale a pipeline was fitted on.
"""

from dataclasses import dataclass
from typing import cast, override

import numpy as np
from sklearn import metrics

from foldwise.metrics import influence
from foldwise.metrics.base import Metric, PseudoObservations, skip_validation
from foldwise.metrics.rank_weighted_error import compute_rank_weighted_error, compute_rank_weighted_error_influence
from foldwise.postprocessing.predictions import Predictions

MAX_RELATIVE_MARGIN = 0.03


@dataclass(frozen=True, kw_only=True)
class RegressionMetric(Metric):
    """A metric of predicted values. It requires an `influence_function`.

    Attributes
    ----------
    error_power : int
        2 if the best prediction is the conditional mean, and 1 if it is the median. The baseline, the linear
        correction and the ensemble minimize the mean of `abs(error) ** error_power`.
    """

    error_power: int = 2
    # Numeric losses resolve differences as small as the seed variance of the fits, which a few folds underestimate.
    width_factor: float = 1.15
    # If the features explain most of the target, a small fraction of the baseline's error is much of the model's.
    max_relative_margin: float | None = MAX_RELATIVE_MARGIN

    @override
    def score(self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None) -> float:
        with skip_validation():
            return float(self.score_function(y, predictions.y_pred, sample_weight=sample_weight))

    @override
    def can_supplement(self, primary_metric: Metric) -> bool:
        """Require the same best prediction: on a skewed target the mean and the median favor different pipelines."""
        has_same_optimum = cast(RegressionMetric, primary_metric).error_power == self.error_power
        return has_same_optimum and super().can_supplement(primary_metric)

    @override
    def create_pseudo_observations(self, y: np.ndarray, n_outputs: int) -> PseudoObservations:
        """Return no rows: the bootstrap of a regression metric has no prior."""
        no_values = y[:0]
        return PseudoObservations(no_values, Predictions(np.zeros((0, n_outputs)), no_values), weights=no_values)


RMSE = RegressionMetric(
    name="rmse",
    title="RMSE",
    description="is the root mean squared error, in the unit of the target. Large errors weigh most, so it is at "
    "least the mean absolute error. Lower is better.",
    score_function=metrics.root_mean_squared_error,
    higher_is_better=False,
    bounds=(0, np.inf),
    influence_function=influence.compute_rmse_influence,
)
MAE = RegressionMetric(
    name="mae",
    title="MAE",
    description="is the mean absolute error. Lower is better.",
    score_function=metrics.mean_absolute_error,
    higher_is_better=False,
    bounds=(0, np.inf),
    influence_function=influence.compute_mae_influence,
    error_power=1,
)
R2 = RegressionMetric(
    name="r2",
    title="R²",
    description="is the fraction of the target's variance that is explained. 1 is perfect.",
    score_function=metrics.r2_score,
    bounds=(-np.inf, 1),
    influence_function=influence.compute_r2_influence,
    max_relative_margin=2 * MAX_RELATIVE_MARGIN,  # 1 - R² is proportional to the square of the RMSE.
)
RANK_WEIGHTED_ERROR = RegressionMetric(
    name="rank_weighted_error",
    title="rank-weighted error",
    description="is like RMSE, but weights each error by how many of the target's values it spans, so a few extreme "
    "rows cannot dominate it. 0 is perfect, and 1 is the score of predicting the mean for every row.",
    score_function=compute_rank_weighted_error,
    higher_is_better=False,
    bounds=(0, np.inf),
    influence_function=compute_rank_weighted_error_influence,
    requires_agreement=True,
)

# In the order of the leaderboard's columns.
REGRESSION_METRICS = (
    RMSE,
    MAE,
    R2,
    RANK_WEIGHTED_ERROR,
)
