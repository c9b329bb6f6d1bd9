"""Validation of the data that the estimators receive."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from foldwise.data.raw_columns import drop_raw_columns
from foldwise.features.row_metadata import drop_row_metadata
from foldwise.features.schema import FeatureSchema


def validate_columns(estimator: Any, X: pd.DataFrame, *, reset: bool) -> None:
    """Record the columns of `X` on `estimator` if `reset`, and otherwise check that it was fitted on those columns."""
    if not reset:
        # scikit-learn's checks build the estimator's tags, which takes longer than transforming a small batch.
        if hasattr(estimator, "feature_names_in_") and estimator.feature_names_in_.tolist() == X.columns.tolist():
            return
        check_is_fitted(estimator)
    validate_data(estimator, X, reset=reset, skip_check_array=True)


def validate_array(estimator: Any, X: Any, *, reset: bool, dtype: Any = float) -> np.ndarray:
    """Do as `validate_columns` for an array-like, and return it as an array. It may have missing values."""
    if not reset:
        check_is_fitted(estimator)
    return np.asarray(validate_data(estimator, X, reset=reset, dtype=dtype, ensure_all_finite="allow-nan"))


def validate_matrix(estimator: Any, X: Any, *, reset: bool) -> np.ndarray:
    """Apply scikit-learn's input checks to `X`, and convert it to a feature matrix.

    Parameters
    ----------
    estimator : estimator
        The estimator that receives `X`.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Input data. It may have missing values, but no infinite ones. Its raw and metadata columns are ignored.
    reset : bool
        True in `fit`, to set `schema_`, `n_features_in_` and `feature_names_in_` on `estimator`. False elsewhere, to
        check that `estimator` is fitted and that `X` matches those attributes.

    Returns
    -------
    matrix : ndarray of shape (n_samples, n_features)
        The float matrix that `estimator.schema_` describes.
    """
    if not isinstance(X, pd.DataFrame):
        matrix = validate_array(estimator, X, reset=reset)
        if reset:
            estimator.schema_ = FeatureSchema.from_feature_count(matrix.shape[1])
        return matrix

    X = drop_row_metadata(drop_raw_columns(X))
    validate_columns(estimator, X, reset=reset)
    if reset:
        estimator.schema_ = FeatureSchema.from_frame(X)
    matrix = estimator.schema_.to_matrix(X)
    if np.isinf(matrix).any():
        raise ValueError("Input X contains infinity.")
    return matrix


def validate_numeric_target(X: Any, y: Any) -> np.ndarray:
    """Return `y` as finite floats of shape (n_samples,), checking its length against `X`."""
    y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")
    check_consistent_length(X, y)
    return np.asarray(y)


def validate_sample_weight(X: Any, sample_weight: Any) -> np.ndarray | None:
    """Return `sample_weight` as an array of shape (n_samples,), or None. Integer weights keep their dtype."""
    if sample_weight is None:
        return None
    sample_weight = column_or_1d(check_array(sample_weight, ensure_2d=False, input_name="sample_weight"))
    if not sample_weight.any():
        raise ValueError("All sample weights are zero.")
    check_consistent_length(X, sample_weight)
    return np.asarray(sample_weight)
