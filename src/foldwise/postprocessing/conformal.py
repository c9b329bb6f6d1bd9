"""Prediction intervals by normalized conformal prediction (Papadopoulos et al. 2002)."""

from typing import Self, override

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit
lazy from lightgbm import LGBMRegressor

from foldwise.features.inner_folds import ENTITY_COLUMN
from foldwise.features.schema import FeatureSchema
from foldwise.features.screening import create_screening_regressor
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import make_encoder
from foldwise.postprocessing.intervals import IntervalEstimator, OutOfFoldRows
from foldwise.postprocessing.linear_correction import get_lower_bound
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.frames import assign_columns
from foldwise.utils.sampling import sample_indices
from foldwise.utils.weights import (
    compute_effective_size,
    compute_weibull_quantiles,
    scale_to_effective_size,
    scale_to_unit_mean,
)

MAX_CALIBRATION_ROWS = 30_000
# Added to each absolute residual, in units of their mean, so that no interval shrinks to zero width.
MIN_RELATIVE_SCALE = 0.05
# With fewer periods than this, the mean of their biases says little about the next one.
MIN_PERIODS_FOR_MEAN_BIAS = 3
MIN_DEGREES_OF_FREEDOM = 2


class ConformalIntervalEstimator(IntervalEstimator):
    """Estimate an interval whose width depends on the row.

    A small booster, the scale model, learns the expected absolute residual from the out-of-fold rows. An interval is
    that scale times two quantiles of the normalized residuals. Each residual is normalized by a scale model that was
    fitted without its fold. The rows of a group or a period share a bias, and a few of them understate how far the
    next one's may be, so the quantiles allow for that too. With row weights, the coverage is the fraction of the
    total weight whose true value is within its interval.

    Parameters
    ----------
    context : StepContext
        The random seed and the column types, for the encoder.
    coverage : float
        The probability with which an interval should contain the true value.

    Attributes
    ----------
    feature_names_ : list of str
        The columns that the encoder reads.
    encoder_ : TableEncoder
        Encodes the features for the scale model.
    scale_model_ : LGBMRegressor
        Predicts the scale of a row's residual.
    quantiles_ : ndarray of shape (2,)
        The lower and the upper quantile of the normalized residuals.
    lower_bound_ : float
        The minimum of any interval bound.
    target_scale_ : float
        The divisor that brings the predictions into the range of the scale model's single precision.
    median_width_ : float
        The median interval width on the out-of-fold rows.
    """

    def __init__(self, context: StepContext, coverage: float) -> None:
        self.context = context
        self.coverage = coverage

    def fit(self, rows: OutOfFoldRows) -> Self:
        """Fit the scale model and the quantiles on a sample of `rows`."""
        indices = sample_indices(len(rows.y), MAX_CALIBRATION_ROWS, self.context.seed)
        features = rows.features.iloc[indices]
        y_pred = rows.y_pred[indices]
        residuals = rows.y[indices] - y_pred
        weights = (
            np.ones(len(indices)) if rows.sample_weight is None else scale_to_unit_mean(rows.sample_weight[indices])
        )
        self.feature_names_ = list(features)
        self.lower_bound_ = get_lower_bound(rows.y)
        self.target_scale_ = float(rows.y.std() or 1)

        # `fit_transform` excludes each row from its category's frequency, which is also true of a new row.
        self.encoder_ = make_encoder("frequency", self.context)
        if rows.entities is not None:
            features = assign_columns(features, {ENTITY_COLUMN: rows.entities[indices]})
        X = _build_scale_inputs(self.encoder_.fit_transform(features), y_pred / self.target_scale_)
        mean_absolute_residual = float(np.average(np.abs(residuals), weights=weights) or 1)
        scales = np.abs(residuals) / mean_absolute_residual + MIN_RELATIVE_SCALE
        fold_indices = np.repeat(np.arange(len(rows.fold_sizes)), rows.fold_sizes)[indices]
        expected_scales = _cross_predict_scales(X, scales, weights, fold_indices)
        # The mean of the folds' models would vary less than those that the quantiles are calibrated for, and overcover.
        self.scale_model_ = _fit_scale_model(X, scales, weights)

        tail_probability = (1 - self.coverage) / 2
        normalized_residuals = residuals / expected_scales
        counts = scale_to_effective_size(weights)
        if rows.groups is not None:
            normalized_residuals = _simulate_new_group(
                normalized_residuals, counts, rows.groups[indices], 1 - tail_probability
            )
        if rows.is_time_ordered:
            normalized_residuals = _simulate_next_period(
                normalized_residuals, counts, fold_indices, 1 - tail_probability
            )
            counts = np.tile(counts, 2)
        # The Weibull method uses ranks out of n + 1, as conformal prediction requires.
        low, high = compute_weibull_quantiles(normalized_residuals, [tail_probability, 1 - tail_probability], counts)
        self.quantiles_ = np.array([min(low, 0), max(high, 0)])
        [median_scale] = compute_weibull_quantiles(expected_scales, [0.5], weights)
        self.median_width_ = float(median_scale * np.ptp(self.quantiles_))
        return self

    @override
    def add_intervals(self, features: pd.DataFrame, predictions: Predictions) -> Predictions:
        """Return predictions whose `y_score` has three columns: the value, its lower bound and its upper bound."""
        y_pred = predictions.y_pred
        if not len(y_pred):
            return Predictions(np.zeros((0, 3)), y_pred)
        X = _build_scale_inputs(self.encoder_.transform(features[self.feature_names_]), y_pred / self.target_scale_)
        scales = np.asarray(self.scale_model_.predict(X))
        bounds = (y_pred[:, None] + scales[:, None] * self.quantiles_).clip(self.lower_bound_)
        return Predictions(np.column_stack([y_pred, bounds]), y_pred)

    @override
    def describe(self) -> dict[str, float]:
        return {"coverage": self.coverage, "median_width": self.median_width_}


def _build_scale_inputs(encoded_features: pd.DataFrame, y_pred: np.ndarray) -> np.ndarray:
    """Return the prediction, the count of missing values and the features, of shape (n_samples, 2 + n_features)."""
    X = FeatureSchema.from_frame(encoded_features).to_matrix(encoded_features)
    missing_counts = np.isnan(X).sum(axis=1)
    return np.column_stack([y_pred.astype(np.float32), missing_counts, X])


def _fit_scale_model(X: np.ndarray, scales: np.ndarray, weights: np.ndarray) -> LGBMRegressor:
    model = create_screening_regressor(
        objective="gamma", n_estimators=60, learning_rate=0.07, num_leaves=6, min_child_samples=40
    )
    model.fit(X, scales, sample_weight=weights)
    return model


def _simulate_new_group(residuals: np.ndarray, weights: np.ndarray, groups: np.ndarray, quantile: float) -> np.ndarray:
    """Return the residuals with the groups' biases scaled so that their normal `quantile` becomes Student's."""
    group_codes = np.unique_inverse(groups).inverse_indices
    group_sizes = np.bincount(group_codes, weights)
    deviations = np.bincount(group_codes, weights * residuals) / group_sizes - np.average(residuals, weights=weights)
    effective_group_count = compute_effective_size(group_sizes)
    factor = stdtrit(max(effective_group_count - 1, MIN_DEGREES_OF_FREEDOM), quantile) / ndtri(quantile)
    return np.asarray(residuals + (factor - 1) * deviations[group_codes])


def _simulate_next_period(
    residuals: np.ndarray, weights: np.ndarray, periods: np.ndarray, quantile: float
) -> np.ndarray:
    """Return each residual twice, with its period's bias spread in both directions as far as the next one's may be.

    The biases are scaled so that their normal `quantile` becomes that of Student's prediction interval.
    """
    period_codes = np.unique_inverse(periods).inverse_indices
    biases = np.bincount(period_codes, weights * residuals) / np.bincount(period_codes, weights)
    period_count = len(biases)
    if period_count < MIN_PERIODS_FOR_MEAN_BIAS:
        center = 0.0
        t_quantile = stdtrit(period_count, quantile)
    else:
        center = biases.mean()
        t_quantile = stdtrit(period_count - 1, quantile) * np.sqrt((period_count + 1) / (period_count - 1))
    deviations = (biases - center)[period_codes]
    spread = deviations * t_quantile / ndtri(quantile)
    return np.concatenate([residuals - deviations + spread, residuals - deviations - spread])


def _cross_predict_scales(
    X: np.ndarray, scales: np.ndarray, weights: np.ndarray, fold_indices: np.ndarray
) -> np.ndarray:
    """Predict each row's scale with a model that was fitted on the other folds."""
    if np.ptp(fold_indices) == 0:  # Of two time-ordered folds, only one is scored.
        fold_indices = np.arange(len(X)) % 2
    expected_scales = np.ones(len(X))
    for fold_index in np.unique(fold_indices):
        is_test = fold_indices == fold_index
        model = _fit_scale_model(X[~is_test], scales[~is_test], weights[~is_test])
        expected_scales[is_test] = model.predict(X[is_test])
    return expected_scales
