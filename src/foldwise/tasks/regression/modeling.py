"""What supervised steps need to know about a numeric target."""

from collections.abc import Sequence
from typing import Any, override

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import kruskal, rankdata
from sklearn.linear_model import Ridge
from sklearn.utils.validation import check_array, column_or_1d

from foldwise.features.encoders import TargetSummary
from foldwise.features.numeric import NumericEncoder
from foldwise.features.schema import FeatureSpec
from foldwise.features.screening import create_screening_regressor
from foldwise.features.stagewise import RegressionResiduals
from foldwise.steps.regressors import EncodedRegressor, HurdleRegressor, round_scaled_target
from foldwise.tasks.base import TargetModeling
from foldwise.tasks.regression.strata import compute_target_strata

MAX_STEP_STRATUM_COUNT = 5
TREND_SIGNIFICANCE_LEVEL = 0.01
# The L2 penalty of the ridge regression that adjusts a category's effect for the other columns.
EFFECT_RIDGE_ALPHA = 10


class RegressionModeling(TargetModeling):
    """The estimators and target transformations for a numeric target."""

    missing_label = np.nan
    model_class = EncodedRegressor
    two_phase_class = HurdleRegressor

    @override
    def get_strata(self, y: Any) -> np.ndarray:
        return compute_target_strata(column_or_1d(y, dtype=float), MAX_STEP_STRATUM_COUNT)

    @override
    def encode_for_screening(self, y: Any) -> np.ndarray:
        """Return the normal scores of `y`, which outliers cannot dominate."""
        ranks = rankdata(check_array(y, ensure_2d=False, input_name="y"))
        return np.asarray(ndtri((ranks - 0.5) / len(y)))

    @override
    def has_trend(self, y: Any, periods: np.ndarray) -> bool:
        """Apply the Kruskal-Wallis test to `y` by period."""
        observations = pd.DataFrame({"y": column_or_1d(y, dtype=float), "period": periods}).dropna()
        if observations.nunique().min() < 2:
            return False
        samples = [values for _, values in observations.groupby("period")["y"]]
        return bool(kruskal(*samples).pvalue < TREND_SIGNIFICANCE_LEVEL)

    @override
    def create_screening_model(self, **hyperparameters: Any) -> Any:
        return create_screening_regressor(**hyperparameters)

    @override
    def create_residuals(self, y: np.ndarray, y_score: np.ndarray) -> RegressionResiduals:
        return RegressionResiduals(y, y_score)

    @override
    def predict_baseline(self, y: np.ndarray) -> np.ndarray:
        return np.full((len(y), 1), y.mean())

    @override
    def predict_scores(self, model: Any, X: Any, n_outputs: int) -> np.ndarray:
        if not len(X):
            return np.zeros((0, 1))
        return np.asarray(model.predict(X), float).reshape(-1, 1)

    @override
    def create_score_targets(self, y: np.ndarray, class_names: Sequence[str] | None) -> pd.DataFrame:
        """Return `y` in standard deviations, and its normal scores, which outliers cannot dominate."""
        standardized = round_scaled_target((y - y.mean()) / (y.std() or 1))
        return pd.DataFrame({"score": standardized, "rank score": self.encode_for_screening(y)})

    @override
    def create_summaries(
        self,
        y: np.ndarray,
        class_names: Sequence[str] | None,
        other_values: np.ndarray,
        other_features: Sequence[FeatureSpec],
    ) -> list[TargetSummary]:
        """Return the values behind a category's `mean target` and `effect`.

        The mean target confounds a category with the other columns and is sensitive to outliers: a suburb's mean price
        also reflects the size of its houses. The effect is the mean residual of a ridge regression of the normal scores
        on the other columns. The mean target is in standard deviations, so neither depends on the target's unit.
        """
        effects = self.encode_for_screening(y)
        if other_features:
            encoder = NumericEncoder.from_matrix(other_values, other_features)
            X = np.nan_to_num(encoder.transform(other_values))
            effects = effects - Ridge(alpha=EFFECT_RIDGE_ALPHA).fit(X, effects).predict(X)
        return [
            TargetSummary(["mean target"], round_scaled_target(y / (y.std() or 1)), target_type="continuous"),
            TargetSummary(["effect"], effects, target_type="continuous", smooth="auto"),
        ]
