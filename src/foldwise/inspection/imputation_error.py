"""Imputation error, measured by masking observed values of test rows and imputing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp
from sklearn.base import clone

from foldwise.data.raw_columns import copy_raw_columns
from foldwise.features.numeric import NumericEncoder
from foldwise.features.related import normalize_columns
from foldwise.features.schema import FeatureSchema, FeatureSpec
from foldwise.features.statistics import compute_column_statistics, compute_robust_mean
from foldwise.inspection.masked_losses import MaskedLosses
from foldwise.inspection.source_columns import get_source_indices
from foldwise.model_selection.preprocessing import FoldPreprocessor
from foldwise.model_selection.splits import Split
from foldwise.pipeline.factory import get_fitted_steps
from foldwise.utils.sampling import sample_indices

MAX_TEST_ROWS = 1_000
# Each round masks a different fraction MASKED_FRACTION of the observed values.
ROUND_COUNT = 5
MASKED_FRACTION = 0.1
# Weaker correlations are mostly sampling error.
MIN_CORRELATION = 0.2
# The correlations of at most this many evenly spaced dimensions, each with all others, are compared.
MAX_COMPARED_DIMENSIONS = 1_000
# The code of an imputed category that the encoder did not produce, such as a constant imputer's marker.
UNSEEN_CATEGORY_CODE = -1
# Lower bounds of the divisors of a correlation, which are zero for a constant column.
MIN_COLUMN_NORM = 1e-3
MIN_SQUARED_NORM = 1e-12


@dataclass
class ImputationScores:
    """The errors of one imputer.

    Attributes
    ----------
    column_errors : DataFrame
        One row per column: `column`, `kind` ("number" or "category"), `cells` (the number of masked values), `error`
        and `distribution_distance`. The last two are the RMSE in standard deviations and the Kolmogorov-Smirnov
        statistic for a numeric column, and the error rate and the total variation distance for a categorical one.
    correlation_error : float
        The relative error of the correlations between imputed values and other columns: 0 if they are preserved, and
        1 if they vanish. NaN if no columns are correlated.
    masked_losses : MaskedLosses or None
        The loss of each masked value beside the baseline's, which `evaluate_imputer` adds.
    """

    column_errors: pd.DataFrame
    correlation_error: float
    masked_losses: MaskedLosses | None = None


class _ColumnError(NamedTuple):
    column_type: str
    error: float
    distribution_distance: float


def evaluate_imputer(preprocessor: FoldPreprocessor, split: Split) -> ImputationScores | None:
    """Fit an imputer on the training rows, and measure its error on masked values of the test rows.

    Parameters
    ----------
    preprocessor : FoldPreprocessor
        The data, with the unfitted encoder and imputer.
    split : Split
        The training and test rows.

    Returns
    -------
    ImputationScores or None
        None for an imputer that leaves values missing.
    """
    random_state = preprocessor.context.seed
    X_train = preprocessor.X.iloc[split.train_indices]
    y_train = preprocessor.splitter.y[split.train_indices]
    steps = get_fitted_steps(clone(preprocessor.preprocessor).fit(X_train, y_train))

    test_indices = split.test_indices[sample_indices(len(split.test_indices), MAX_TEST_ROWS, random_state)]
    batch_indices = test_indices
    if steps["imputer"].raw_columns_:
        # Such an imputer also reads the test rows outside the sample, as it does in cross-validation.
        batch_indices = np.concatenate([test_indices, np.setdiff1d(split.test_indices, test_indices)])
    X_batch = steps["encoder"].transform(preprocessor.X.iloc[batch_indices])
    schema = steps["encoder"].output_schema_
    true_values = schema.to_matrix(X_batch[schema.names].iloc[: len(test_indices)])
    imputed_values = _mask_and_impute(steps["imputer"], X_batch, true_values, schema, random_state)
    if imputed_values is None:
        return None
    scores = score_imputed_values(true_values, imputed_values, schema.features)
    training_values = schema.to_matrix(steps["encoder"].transform(X_train)[schema.names])
    scores.masked_losses = MaskedLosses.from_values(
        true_values,
        imputed_values,
        schema.features,
        baseline_values=compute_column_statistics(training_values, schema.categorical_mask, compute_robust_mean),
        block_assignments=preprocessor.splitter.assign_blocks(test_indices),
    )
    return scores


def _mask_and_impute(
    imputer: Any, X_batch: pd.DataFrame, true_values: np.ndarray, schema: FeatureSchema, random_state: int
) -> np.ndarray | None:
    """Return an array like `true_values` with imputations where a value was masked, and NaN elsewhere.

    Features of the same source column are masked together. The result is None if `imputer` leaves values missing.
    `true_values` are the first rows of `X_batch`, whose other rows are passed to `imputer` unchanged.
    """
    n_samples, n_features = true_values.shape
    source_indices = get_source_indices(schema, schema.sources)
    draws = np.random.default_rng(random_state).random((n_samples, source_indices.max() + 1))
    round_indices = (draws // MASKED_FRACTION)[:, source_indices]
    imputed_values = np.full_like(true_values, np.nan)
    other_values = schema.to_matrix(X_batch[schema.names].iloc[n_samples:])
    for round_index in range(ROUND_COUNT):
        is_masked = (round_indices == round_index) & ~np.isnan(true_values)
        X_masked = schema.to_frame(np.vstack([np.where(is_masked, np.nan, true_values), other_values]))
        # The columns after the features are missing-value indicators.
        X_imputed = imputer.transform(copy_raw_columns(X_batch, X_masked)).iloc[:n_samples, :n_features]
        if X_imputed.isna().to_numpy().any():
            return None
        imputed_values[is_masked] = np.nan_to_num(schema.to_matrix(X_imputed), nan=UNSEEN_CATEGORY_CODE)[is_masked]
    return imputed_values


def score_imputed_values(
    true_values: np.ndarray, imputed_values: np.ndarray, features: Sequence[FeatureSpec]
) -> ImputationScores:
    """Compare imputed values with the true ones.

    Parameters
    ----------
    true_values : ndarray of shape (n_samples, n_features)
        The encoded values before masking.
    imputed_values : ndarray of shape (n_samples, n_features)
        The imputations where a value was masked, and NaN elsewhere.
    features : sequence of FeatureSpec
        The features. Derived and constant ones get no row in `column_errors`.

    Returns
    -------
    ImputationScores
    """
    rows = []
    for feature, true_column, imputed_column in zip(features, true_values.T, imputed_values.T, strict=True):
        is_masked = ~np.isnan(imputed_column)
        expected = true_column[is_masked].astype(float)
        is_derived = feature.name != feature.source
        if is_derived or len(expected) == 0 or np.ptp(expected) == 0:
            continue
        if feature.is_categorical:
            result = _score_categorical_column(expected, imputed_column[is_masked])
        else:
            result = _score_numeric_column(expected, imputed_column[is_masked])
        rows.append((feature.name, result.column_type, len(expected), result.error, result.distribution_distance))
    column_errors = pd.DataFrame(rows, columns=["column", "kind", "cells", "error", "distribution_distance"])
    return ImputationScores(column_errors, _compute_correlation_error(true_values, imputed_values, features))


def _score_numeric_column(expected: np.ndarray, imputed: np.ndarray) -> _ColumnError:
    normalized_rmse = np.sqrt(np.mean((expected - imputed) ** 2)) / expected.std()
    return _ColumnError("number", normalized_rmse, ks_2samp(expected, imputed, method="asymp").statistic)


def _score_categorical_column(expected: np.ndarray, imputed: np.ndarray) -> _ColumnError:
    categories = np.union1d(expected, imputed)[:, np.newaxis]
    total_variation = np.abs((expected == categories).mean(axis=1) - (imputed == categories).mean(axis=1)).sum() / 2
    return _ColumnError("category", np.mean(expected != imputed), total_variation)


def _compute_correlation_error(
    true_values: np.ndarray, imputed_values: np.ndarray, features: Sequence[FeatureSpec]
) -> float:
    """Compare the imputed and the true values by their correlations with other columns, over the masked rows."""
    encoder = NumericEncoder.from_matrix(true_values, features)
    is_masked = ~np.isnan(imputed_values)
    dimension_count = len(encoder.feature_indices)
    dimensions = np.linspace(0, dimension_count - 1, min(dimension_count, MAX_COMPARED_DIMENSIONS)).round().astype(int)
    reference = normalize_columns(encoder.transform(true_values), MIN_COLUMN_NORM)
    # Entry (i, j) is the norm of reference dimension j over the rows in which compared dimension i is masked.
    squared_norms = is_masked[:, encoder.feature_indices[dimensions]].T.astype(float) @ reference**2
    reference_norms = np.sqrt(np.maximum(squared_norms, MIN_SQUARED_NORM))

    def compute_correlations(values: np.ndarray) -> np.ndarray:
        masked_values = encoder.transform(np.where(is_masked, values, np.nan))[:, dimensions]
        return np.asarray(normalize_columns(masked_values, MIN_COLUMN_NORM).T @ reference / reference_norms)

    true_correlations = compute_correlations(true_values)
    imputed_correlations = compute_correlations(imputed_values)
    schema = FeatureSchema(features)
    sources = get_source_indices(schema, schema.sources)[encoder.feature_indices]
    is_compared = (np.abs(true_correlations) >= MIN_CORRELATION) & (sources[dimensions, None] != sources)
    if not is_compared.any():
        return np.nan
    total_error = np.abs(imputed_correlations - true_correlations)[is_compared].sum()
    return float(total_error / np.abs(true_correlations[is_compared]).sum())
