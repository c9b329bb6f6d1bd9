"""Search for a few columns that almost determine the target, or for one on which much of the score depends.

The search uses a small gradient boosting model on one split. It ignores row weights, since a column that leaks the
target does so in every population.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.diagnostics.estimates import LeakageCandidates
from foldwise.features.schema import FeatureSchema
from foldwise.metrics.base import skip_validation
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.factory import make_encoder
from foldwise.utils.heartbeat import restart_timeout
from foldwise.utils.sampling import sample_stratified_indices

SCREENING_PARAMS = frozendict(
    n_estimators=50,
    learning_rate=0.2,
    num_leaves=16,
    min_child_samples=5,
    reg_lambda=3,
    importance_type="gain",
)
MAX_ROWS = 4_000  # on each side of the split
MIN_STRATUM_TEST_ROWS = 5

# Values of the task's discrimination, which is ROC AUC or R² on the same scale.
BASELINE_DISCRIMINATION = 0.5
STRONG_DISCRIMINATION = 0.75
NEAR_PERFECT_DISCRIMINATION = 0.97

MAX_SET_SIZE = 5
MAX_SET_COUNT = 3  # once a set of columns is removed, another set may still determine the target
# A column is redundant in a set if, without it, 1 - discrimination stays within this factor plus this tolerance.
MAX_ERROR_FACTOR = 2
ERROR_TOLERANCE = 0.002
DOMINANT_FRACTION = 0.4  # of the model's improvement over the baseline


@dataclass
class _ScreeningResult:
    discrimination: float
    improvement: float  # over the baseline, in log loss or RMSE
    importances: pd.Series  # by source column, largest first


class _ColumnScreener:
    """Scores subsets of the source columns on the last fitted split."""

    def __init__(self, data: TrainingData, random_state: int) -> None:
        self.task = data.folds.task
        self.random_state = random_state
        train_indices, test_indices = _sample_last_split(data, random_state)

        features = data.get_features()
        encoder = make_encoder("target", data.make_context(random_state))
        encoded = encoder.fit_transform(features.iloc[train_indices], data.folds.y[train_indices])
        schema = FeatureSchema.from_frame(encoded)
        self.sources = np.array([feature.source for feature in schema.features], dtype=object)
        self.X_train = schema.to_matrix(encoded)
        if len(test_indices):
            self.X_test = schema.to_matrix(encoder.transform(features.iloc[test_indices]))
        else:
            self.X_test = self.X_train[:0]

        modeling = self.task.definition.modeling
        y = modeling.encode_for_screening(data.folds.y)
        self.y_train = y[train_indices]
        self.y_test = y[test_indices]
        self.baseline_y_score = modeling.predict_baseline(y)[test_indices]

    def score_columns(self, columns: Sequence[str]) -> _ScreeningResult:
        """Fit the screening model on the features that derive from `columns`, and score it on the test rows."""
        is_used = np.isin(self.sources, columns)
        if not is_used.any():
            return _ScreeningResult(BASELINE_DISCRIMINATION, improvement=0, importances=pd.Series())
        modeling = self.task.definition.modeling
        model = modeling.create_screening_model(**SCREENING_PARAMS, random_state=self.random_state)
        with skip_validation():
            restart_timeout()
            model.fit(self.X_train[:, is_used], self.y_train)
            y_score = modeling.predict_scores(model, self.X_test[:, is_used], self.baseline_y_score.shape[1])
        importances = pd.Series(model.feature_importances_).groupby(self.sources[is_used]).sum()
        return _ScreeningResult(
            discrimination=self.task.scorer.compute_discrimination(self.y_test, y_score),
            improvement=self._compute_signed_score(y_score) - self._compute_signed_score(self.baseline_y_score),
            importances=importances.sort_values(ascending=False, kind="stable"),
        )

    def _compute_signed_score(self, y_score: np.ndarray) -> float:
        metric = self.task.metrics.signal_metrics[0]
        return metric.compute_signed_score(self.y_test, self.task.predictor.predict_uncalibrated(y_score))


def find_leakage_candidates(data: TrainingData, random_state: int) -> LeakageCandidates:
    """Find the columns that may leak the target.

    The single columns that the data summary already lists as leakage candidates come first.
    """
    candidates = list(data.dataset.summary.leakage_candidates)
    screener = _ColumnScreener(data, random_state)
    is_scorable = len(np.unique(screener.y_test)) > 1
    if not is_scorable:
        return LeakageCandidates(columns=candidates)

    columns = list(dict.fromkeys(screener.sources))
    for _ in range(MAX_SET_COUNT):
        result = screener.score_columns([column for column in columns if column not in candidates])
        determining_columns = _find_determining_columns(screener, result)
        if not determining_columns:
            break
        candidates += determining_columns
    if candidates:
        return LeakageCandidates(columns=candidates)

    dominant_column = _find_dominant_column(screener, columns, result)
    if dominant_column is None:
        return LeakageCandidates(columns=[])
    return LeakageCandidates(columns=[dominant_column], determines_target=False)


def _sample_last_split(data: TrainingData, random_state: int) -> tuple[np.ndarray, np.ndarray]:
    """Subsample both sides of the last fitted split, and drop the test rows of strata that cannot be scored."""
    strata = data.folds.splitter.strata

    def subsample_rows(indices: np.ndarray) -> np.ndarray:
        positions, _ = sample_stratified_indices(strata[indices], MAX_ROWS, random_state)
        return np.asarray(indices[positions])

    split = data.folds.fit_splits[-1]
    train_indices = subsample_rows(split.train_indices)
    test_indices = subsample_rows(split.test_indices)
    test_strata = strata[test_indices]
    is_in_training = np.isin(test_strata, strata[train_indices])
    is_frequent = np.bincount(test_strata)[test_strata] >= MIN_STRATUM_TEST_ROWS
    return train_indices, test_indices[is_in_training & is_frequent]


def _find_determining_columns(screener: _ColumnScreener, result: _ScreeningResult) -> list[str]:
    """Return a minimal subset of the most important columns of `result` that predicts almost perfectly, if any."""
    if not _is_near_perfect(result):
        return []
    columns = list(result.importances.index[:MAX_SET_SIZE])
    subset_result = screener.score_columns(columns)
    if not _is_near_perfect(subset_result):
        return []

    tolerated_discrimination = 1 - MAX_ERROR_FACTOR * (1 - subset_result.discrimination) - ERROR_TOLERANCE
    min_discrimination = max(tolerated_discrimination, NEAR_PERFECT_DISCRIMINATION)
    for column in columns[::-1]:
        remaining_columns = [other for other in columns if other != column]
        if screener.score_columns(remaining_columns).discrimination >= min_discrimination:
            columns = remaining_columns
    return columns


def _find_dominant_column(screener: _ColumnScreener, columns: Sequence[str], result: _ScreeningResult) -> str | None:
    """Return the most important column if a strong model loses `DOMINANT_FRACTION` of its improvement without it."""
    if result.discrimination < STRONG_DISCRIMINATION or len(columns) == 1:
        return None
    top_column: str = result.importances.index[0]
    reduced_result = screener.score_columns([column for column in columns if column != top_column])
    if reduced_result.improvement < (1 - DOMINANT_FRACTION) * result.improvement:
        return top_column
    return None


def _is_near_perfect(result: _ScreeningResult) -> bool:
    return result.discrimination >= NEAR_PERFECT_DISCRIMINATION
