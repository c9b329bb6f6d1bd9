"""The error of an imputer on masked observed values, beside that of the mean or mode."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone

from foldwise.completion.methods import TypedImputer
from foldwise.data.raw_columns import RAW_GROUP_COLUMN, RAW_TIME_COLUMN, copy_raw_columns, drop_raw_columns
from foldwise.features.numeric import get_observed_values
from foldwise.features.schema import FeatureSchema, FeatureSpec
from foldwise.imputation.auto.blocks import find_nominal_indices
from foldwise.imputation.folds import FOLD_COUNT, FoldSampler
from foldwise.imputation.masking import mask_like_missing_rows
from foldwise.imputation.panel import PanelIndex
from foldwise.utils.sampling import create_independent_rng

# A column is measured in further folds until it has this many values, and on at most this many per fold.
TARGET_VALUE_COUNT = 1_000
MIN_VALUE_COUNT = 20
# It is low because the losses of neighboring rows are correlated, which the t-test ignores.
ALPHA = 0.002


class Measurement(NamedTuple):
    """A column's method, with its loss and the baseline's on each masked value: squared error, or 0 or 1."""

    method: str
    errors: np.ndarray
    baseline_errors: np.ndarray

    def round_errors(self) -> Measurement:
        """Return the losses that the predictions of whole numbers have once they are rounded."""
        errors, baseline_errors = np.rint(np.sqrt([self.errors, self.baseline_errors])) ** 2
        return Measurement(self.method, errors, baseline_errors)

    @property
    def has_enough_values(self) -> bool:
        """Whether the errors are enough for a test."""
        return len(self.errors) >= MIN_VALUE_COUNT

    @property
    def is_better_than_baseline(self) -> bool:
        """Whether the error is significantly lower, in a one-sided paired t-test."""
        differences = self.baseline_errors - self.errors
        standard_error = differences.std(ddof=1) / np.sqrt(len(differences))
        return bool(differences.mean() > stats.t.isf(ALPHA, len(differences) - 1) * standard_error)


def measure_imputer(
    imputer: TypedImputer, X: pd.DataFrame, names: Sequence[str], *, method: str, seed: int
) -> dict[str, Measurement]:
    """Cross-validate `imputer` on the features `names`, masking them as in the rows of `X` that lack them."""
    if len(X) < MIN_VALUE_COUNT:
        return dict.fromkeys(names, Measurement(method, np.zeros(0), np.zeros(0)))
    features = drop_raw_columns(X)
    schema = FeatureSchema.from_frame(features)
    matrix = schema.to_matrix(features)
    rng = create_independent_rng(seed)
    panel = PanelIndex.from_columns(X.get(RAW_GROUP_COLUMN), X.get(RAW_TIME_COLUMN))
    fold_sampler = FoldSampler(matrix, find_nominal_indices(schema.features), panel)
    default_folds = rng.permutation(len(X)) % FOLD_COUNT
    losses: dict[str, np.ndarray] = {}
    unclustered_names = []
    for name in names:
        folds = fold_sampler.draw_folds(schema.names.index(name), default_folds, rng)
        if folds.is_clustered:
            losses |= _cross_validate(imputer, X, [name], schema=schema, matrix=matrix, folds=folds.indices, rng=rng)
        else:
            unclustered_names.append(name)
    losses |= _cross_validate(imputer, X, unclustered_names, schema=schema, matrix=matrix, folds=default_folds, rng=rng)
    return {name: Measurement(method, *losses[name]) for name in names}


def _cross_validate(
    imputer: TypedImputer,
    X: pd.DataFrame,
    names: Sequence[str],
    *,
    schema: FeatureSchema,
    matrix: np.ndarray,
    folds: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Return the losses of the imputer and of the baseline, of shape (2, n_masked), for features that share `folds`."""
    missing_mask = np.isnan(matrix)
    losses: dict[str, list[np.ndarray]] = defaultdict(list)
    pending_names = list(names)
    for fold in np.unique(folds):
        test_indices = rng.permutation(np.flatnonzero(folds == fold))
        if not pending_names:
            break
        train_indices = np.flatnonzero(folds != fold)
        fold_imputer = TypedImputer(clone(imputer.step)).fit(X.iloc[train_indices])
        for name in pending_names:
            index = schema.names.index(name)
            row_indices = test_indices[~missing_mask[test_indices, index]][:TARGET_VALUE_COUNT]
            if not len(row_indices):
                continue
            mask = mask_like_missing_rows(missing_mask, index, row_indices, rng)
            masked_rows = schema.to_frame(np.where(mask, np.nan, matrix[row_indices]))
            imputed = fold_imputer.transform(copy_raw_columns(X.iloc[row_indices], masked_rows))
            feature = schema.features[index]
            predictions = [
                feature.encode_values(imputed[name]),
                _compute_baseline(feature, matrix[train_indices, index]),
            ]
            losses[name].append(
                np.array([_compute_losses(feature, matrix[row_indices, index], values) for values in predictions])
            )
        pending_names = [
            name for name in pending_names if sum(block.shape[1] for block in losses[name]) < TARGET_VALUE_COUNT
        ]
    return {name: np.hstack([np.zeros((2, 0)), *losses[name]]) for name in names}


def _compute_baseline(feature: FeatureSpec, values: np.ndarray) -> np.ndarray:
    observed_values = get_observed_values(values)
    return np.asarray(stats.mode(observed_values).mode if feature.is_categorical else observed_values.mean())


def _compute_losses(feature: FeatureSpec, true_values: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return np.asarray(true_values != predictions if feature.is_categorical else (true_values - predictions) ** 2, float)
