"""The decision rule for regression."""

from dataclasses import dataclass
from typing import Self, override

import numpy as np
from scipy.optimize import minimize_scalar

from foldwise.postprocessing.decision_rule import MAX_FIT_ROWS, DecisionRule, DecisionRuleDescription
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.sampling import sample_indices
from foldwise.utils.weights import compute_weibull_quantiles, compute_weighted_std

# A parameter is corrected only if its z statistic exceeds this. The slope's is higher because a few extreme rows
# dominate its estimate, and a sample that lacks them understates its standard error.
MIN_SHIFT_Z = 2
MIN_SLOPE_Z = 5
# A slope also amplifies the offset between two fits of a model. If the predictions are nearly constant, as those of
# one boosting round are, an unbounded slope makes that offset larger than the baseline's error.
MAX_SLOPE = 2
# The rows arrive in fold order, and are divided into this many consecutive batches to estimate the shared error of
# a fold, a group or a period.
BATCH_COUNT = 4
MIN_ROW_COUNT = 2 * BATCH_COUNT


def get_lower_bound(y: np.ndarray) -> float:
    """Return the lower bound for predictions of `y`: 0 if no value is negative, and otherwise -inf."""
    return 0 if y.min() >= 0 else -np.inf


@dataclass
class LinearCorrection(DecisionRule):
    """Map a predicted value to `intercept + slope * value`, clipped at `lower_bound`. The default is the identity."""

    intercept: float = 0
    slope: float = 1
    lower_bound: float = -np.inf

    @classmethod
    def from_predictions(
        cls, y_pred: np.ndarray, y: np.ndarray, error_power: int, sample_weight: np.ndarray | None = None
    ) -> Self:
        """Minimize the mean of `abs(error) ** error_power`, by those parameters that are statistically significant.

        `y_pred` and `y` have shape (n_samples,), with the rows of one fold adjacent. `error_power` is 1 or 2.
        Each row counts as `sample_weight` rows.
        """
        lower_bound = get_lower_bound(y)
        if len(y) < MIN_ROW_COUNT:
            return cls(lower_bound=lower_bound)
        indices = sample_indices(len(y), MAX_FIT_ROWS, random_state=0)
        counts = None if sample_weight is None else sample_weight[indices]
        center = np.average(y_pred[indices], weights=counts)
        deviations = y_pred[indices] - center
        residuals = (y - y_pred)[indices]
        slope_change = _fit_slope_change(deviations, residuals, error_power, counts)
        shift = _fit_shift(residuals - slope_change * deviations, error_power, counts)
        return cls(intercept=shift - slope_change * center, slope=1 + slope_change, lower_bound=lower_bound)

    @override
    def calibrate(self, y_score: np.ndarray) -> np.ndarray:
        return np.asarray((self.intercept + self.slope * y_score).clip(self.lower_bound))

    @override
    def predict(self, y_score: np.ndarray) -> Predictions:
        corrected = self.calibrate(y_score)
        return Predictions(corrected, corrected[:, 0])

    @override
    def describe(self, output_names: list[str]) -> DecisionRuleDescription:
        return {}


def _fit_shift(residuals: np.ndarray, error_power: int, counts: np.ndarray | None) -> float:
    gradients = _compute_gradients(residuals, error_power)
    standard_error = _compute_standard_error(gradients, counts)
    shrinkage = _compute_shrinkage(np.average(gradients, weights=counts), standard_error, MIN_SHIFT_Z)
    return shrinkage * _compute_location(residuals, error_power, counts)


def _fit_slope_change(
    deviations: np.ndarray, residuals: np.ndarray, error_power: int, counts: np.ndarray | None
) -> float:
    """Regress `residuals` on `deviations`, the centered predictions, and shrink the coefficient."""
    if np.ptp(deviations) == 0 or np.ptp(residuals) == 0:
        return 0
    deviation_scale = compute_weighted_std(deviations, counts)
    residual_scale = compute_weighted_std(residuals, counts)
    scaled_deviations = deviations / deviation_scale
    scaled_residuals = residuals / residual_scale

    def compute_errors(coefficient: float) -> np.ndarray:
        errors = scaled_residuals - coefficient * scaled_deviations
        return np.asarray(errors - _compute_location(errors, error_power, counts))

    if error_power == 1:
        coefficient = minimize_scalar(lambda value: np.average(np.abs(compute_errors(value)), weights=counts)).x
    else:
        coefficient = np.average(scaled_deviations * scaled_residuals, weights=counts)
    initial_gradients = _compute_gradients(compute_errors(0), error_power) * scaled_deviations
    final_gradients = _compute_gradients(compute_errors(coefficient), error_power) * scaled_deviations
    # An extreme prediction attracts the line, so its error is inflated to the leave-one-out error (HC3).
    leverages = scaled_deviations**2 * (1 / len(deviations) if counts is None else counts / counts.sum())
    standard_error = _compute_standard_error(final_gradients / (1 - leverages), counts)
    shrinkage = _compute_shrinkage(np.average(initial_gradients, weights=counts), standard_error, MIN_SLOPE_Z)
    # A negative slope is an artifact: the higher a fold's target, the lower the mean of its training rows.
    return float(np.clip(shrinkage * coefficient * residual_scale / deviation_scale, -1, MAX_SLOPE - 1))


def _compute_location(errors: np.ndarray, error_power: int, counts: np.ndarray | None) -> float:
    """Return the constant that minimizes the loss: the median or the mean."""
    if error_power == 1:
        return float(compute_weibull_quantiles(errors, [0.5], counts).item())
    return float(np.average(errors, weights=counts))


def _compute_gradients(errors: np.ndarray, error_power: int) -> np.ndarray:
    """Return the derivative of `abs(error) ** error_power`, up to a constant factor."""
    return np.asarray(np.sign(errors) * np.abs(errors) ** (error_power - 1))


def _compute_standard_error(values: np.ndarray, counts: np.ndarray | None) -> float:
    """Return the standard error of the mean, from the rows or from the batch means, whichever is larger.

    The variance of the batch means comes from their successive differences, which a trend inflates little.
    """
    counts = np.ones(len(values)) if counts is None else counts
    batches = np.array_split(np.arange(len(values)), BATCH_COUNT)
    batch_means = [np.average(values[batch], weights=counts[batch]) for batch in batches]
    batch_variance = np.mean(np.diff(batch_means) ** 2) / 2
    row_variance = compute_weighted_std(values, counts) ** 2 / max(counts.sum() - 1, 1)
    return float(np.sqrt(max(row_variance, batch_variance / BATCH_COUNT)))


def _compute_shrinkage(estimate: float, standard_error: float, min_z: float) -> float:
    """Return a factor that is 0 up to a z statistic of `min_z`, and rises continuously to 1 beyond it."""
    threshold = min_z * standard_error
    if abs(estimate) <= threshold:
        return 0
    return float(1 - (threshold / estimate) ** 4)
