"""The last stage of a column's model: LightGBM, as a correction of the blend and as a predictor of its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foldwise.imputation.auto.blending import Candidate, blend_candidates, fit_blend_weights, is_consistently_better
from foldwise.imputation.auto.boosting import VALIDATION_FOLD_COUNT, BoosterEnsemble
from foldwise.imputation.auto.targets import Target

METHOD = "boosted"
# A classifier fits one tree per class and round, so a column with more categories keeps its blend.
MAX_CLASS_COUNT = 16
# With fewer rows, early stopping fits the validation folds, and the measured error is too low.
MIN_ROW_COUNT = 150
MIN_Z_SCORE = 0.5


class CorrectionInput(NamedTuple):
    """The rows' `values`, the `derived_features` of the earlier stages, and their `blend`."""

    values: np.ndarray
    derived_features: np.ndarray
    blend: np.ndarray

    @property
    def all_features(self) -> np.ndarray:
        """The values, followed by the derived features."""
        return np.hstack([self.values, self.derived_features], dtype=np.float32)


class BoostedCorrection:
    """Improves a blend by the boosters that lower its error in the validation folds."""

    def __init__(self, target: Target, nominal_indices: Sequence[int]) -> None:
        self.target = target
        self.nominal_indices = nominal_indices
        self.stacked_booster = BoosterEnsemble(target)
        self.direct_booster = BoosterEnsemble(target)
        self.is_used = False

    def fit_direct_booster(self, values: np.ndarray, expected: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Fit the booster on the plain `values`, and return its predictions, out of fold in the validation folds."""
        self.mean = expected.mean(axis=0)
        predictions = np.tile(self.mean, (len(values), 1))
        if self.target.output_count <= MAX_CLASS_COUNT and len(values) >= MIN_ROW_COUNT:
            self.direct_booster, predictions = self._fit_booster(values, expected, predictions, folds)
        return predictions

    def fit_predict(
        self, rows: CorrectionInput, direct: np.ndarray, expected: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        """Correct the blend of `rows`, for which `fit_direct_booster` has predicted `direct`, and return the result."""
        if len(expected) < MIN_ROW_COUNT:
            return rows.blend
        stacked = rows.blend
        is_informative = is_consistently_better(rows.blend, self.mean, expected, folds, MIN_Z_SCORE)
        # For a category, a second classifier would cost much and gain little.
        if self.target.output_count == 1 and is_informative:
            self.stacked_booster, stacked = self._fit_booster(rows.all_features, expected, rows.blend, folds)
        is_validation = folds < VALIDATION_FOLD_COUNT
        if not is_validation.any() or not (self.stacked_booster.boosters or self.direct_booster.boosters):
            return rows.blend
        candidates = [Candidate(METHOD, stacked), Candidate(METHOD, direct)]
        self.weights = fit_blend_weights(candidates, expected, is_validation)
        corrected = blend_candidates(candidates, self.weights)
        self.is_used = is_consistently_better(corrected, rows.blend, expected, folds, MIN_Z_SCORE)
        return corrected if self.is_used else rows.blend

    def predict(self, rows: CorrectionInput) -> np.ndarray:
        """Return the corrected predictions, of shape (n_samples, n_outputs)."""
        if not self.is_used:
            return rows.blend
        stacked = self.stacked_booster.predict(rows.all_features, rows.blend)
        direct = self.direct_booster.predict(rows.values, np.tile(self.mean, (len(rows.values), 1)))
        return blend_candidates([Candidate(METHOD, stacked), Candidate(METHOD, direct)], self.weights)

    def list_methods(self) -> list[str]:
        """Return the name of this stage, unless it leaves the blend unchanged."""
        return [METHOD] if self.is_used else []

    def _fit_booster(
        self, features: np.ndarray, expected: np.ndarray, initial_predictions: np.ndarray, folds: np.ndarray
    ) -> tuple[BoosterEnsemble, np.ndarray]:
        return BoosterEnsemble.from_training_rows(
            self.target, features, expected, initial_predictions, folds=folds, nominal_indices=self.nominal_indices
        )
