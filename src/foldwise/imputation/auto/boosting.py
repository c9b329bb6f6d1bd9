"""LightGBM models of one column, which improve on an initial prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
lazy import lightgbm

from foldwise.imputation.auto.targets import Target
from foldwise.imputation.folds import FOLD_COUNT

# One booster stops early on each of these folds, and is fitted on all other folds.
VALIDATION_FOLD_COUNT = 2
MIN_FOLD_ROW_COUNT = 8
MAX_ROUND_COUNT = 200
# The trees have one leaf per this many rows, within the range.
ROWS_PER_LEAF = 200
LEAF_COUNT_RANGE = (12, 31)
# The learning rate rises between these numbers of rows, since more rows need less regularization and more time.
LEARNING_RATES_BY_ROW_COUNT = ((3_000, 15_000), (0.2, 0.35))
RELEVANCE_ROUND_COUNT = 7
MAX_RELEVANCE_ROW_COUNT = 2_000

COMMON_PARAMS = frozendict(
    verbose=-1,
    num_threads=1,
    deterministic=True,
    force_col_wise=True,
    is_enable_sparse=False,
    enable_bundle=False,
    feature_pre_filter=False,
    max_bin=63,
    bin_construct_sample_cnt=5_000,
    min_data_per_group=20,
    cat_smooth=10,
)
BOOSTER_PARAMS = frozendict(min_data_in_leaf=15, feature_fraction=0.55, lambda_l2=5, early_stopping_round=5)
# A round counts as an improvement if it lowers the loss by this share of the initial prediction's squared error.
MIN_IMPROVEMENT_SHARE = 5e-4
RELEVANCE_PARAMS = frozendict(learning_rate=0.4, num_leaves=16, min_data_in_leaf=10, feature_fraction_bynode=0.5)


def compute_relevances(features: np.ndarray, labels: np.ndarray, nominal_indices: Sequence[int]) -> np.ndarray:
    """Return each feature's gain in a small regression on `labels`, relative to the largest; all 0 without a split."""
    if len(features) < 2 * RELEVANCE_PARAMS["min_data_in_leaf"]:
        return np.zeros(features.shape[1])
    dataset = lightgbm.Dataset(
        features[:MAX_RELEVANCE_ROW_COUNT], labels[:MAX_RELEVANCE_ROW_COUNT], categorical_feature=list(nominal_indices)
    )
    booster = lightgbm.train(dict(COMMON_PARAMS | RELEVANCE_PARAMS), dataset, RELEVANCE_ROUND_COUNT)
    gains = booster.feature_importance("gain")
    return np.asarray(gains / (gains.max() or 1))


@dataclass(frozen=True)
class BoosterEnsemble:
    """Early-stopped boosters, whose mean score is added to an initial prediction. Without any, that is the result."""

    target: Target
    boosters: Sequence[Any] = ()

    @classmethod
    def from_training_rows(
        cls,
        target: Target,
        features: np.ndarray,
        encoded_values: np.ndarray,
        initial_predictions: np.ndarray,
        *,
        folds: np.ndarray,
        nominal_indices: Sequence[int],
    ) -> tuple[Self, np.ndarray]:
        """Fit the boosters, unless there are too few rows or they do not lower the squared error.

        Parameters
        ----------
        target : Target
            The column to predict.
        features : ndarray of shape (n_samples, n_features)
            The predictors, which may hold NaN.
        encoded_values, initial_predictions : ndarray of shape (n_samples, n_outputs)
            The encoded column, and the predictions to improve on.
        folds : ndarray of shape (n_samples,)
            The fold of each row, below `FOLD_COUNT`.
        nominal_indices : sequence of int
            The features that are category codes.

        Returns
        -------
        ensemble : BoosterEnsemble
        predictions : ndarray of shape (n_samples, n_outputs)
            Out-of-fold predictions in the validation folds, and the initial ones elsewhere.
        """
        validation_counts = np.bincount(folds, minlength=FOLD_COUNT)[:VALIDATION_FOLD_COUNT]
        if validation_counts.min() < MIN_FOLD_ROW_COUNT:
            return cls(target), initial_predictions
        leaf_count = int(np.clip(len(features) // ROWS_PER_LEAF, *LEAF_COUNT_RANGE))
        learning_rate = float(np.interp(len(features), *LEARNING_RATES_BY_ROW_COUNT))
        initial_error = np.sum((initial_predictions - encoded_values) ** 2)
        min_improvement = MIN_IMPROVEMENT_SHARE * initial_error / len(features)
        params = dict(COMMON_PARAMS | BOOSTER_PARAMS) | target.objective_params
        params |= {
            "num_leaves": leaf_count,
            "learning_rate": learning_rate,
            "early_stopping_min_delta": min_improvement,
        }
        dataset = lightgbm.Dataset(
            features,
            target.get_labels(encoded_values),
            init_score=target.convert_to_scores(initial_predictions).ravel(order="F"),
            categorical_feature=list(nominal_indices),
            params=params,
        )
        boosters = []
        predictions = initial_predictions.copy()
        for fold in range(VALIDATION_FOLD_COUNT):
            is_validation = folds == fold
            training_set = dataset.subset(np.flatnonzero(~is_validation).tolist())
            validation_set = dataset.subset(np.flatnonzero(is_validation).tolist())
            booster = lightgbm.train(params | {"seed": fold}, training_set, MAX_ROUND_COUNT, [validation_set])
            boosters.append(booster)
            predictions[is_validation] = cls(target, [booster]).predict(
                features[is_validation], initial_predictions[is_validation]
            )
        if np.sum((predictions - encoded_values) ** 2) >= initial_error:
            return cls(target), initial_predictions
        return cls(target, boosters), predictions

    def predict(self, features: np.ndarray, initial_predictions: np.ndarray) -> np.ndarray:
        """Return the improved predictions, of shape (n_samples, n_outputs)."""
        if not self.boosters:
            return initial_predictions
        scores = self.target.convert_to_scores(initial_predictions)
        corrections = [booster.predict(features, raw_score=True, num_threads=1) for booster in self.boosters]
        return self.target.convert_to_predictions(scores + np.mean(corrections, axis=0).reshape(scores.shape))
