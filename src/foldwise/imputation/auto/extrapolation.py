"""Imputing beyond the observed range, where the values at one end of a column are missing."""

from typing import NamedTuple, Self

import numpy as np
from sklearn.linear_model import LinearRegression

# The linear prediction must explain this share of the column's variance.
MIN_EXPLAINED_VARIANCE = 0.5
# An end is open if this share of the missing values is predicted beyond the predictions of nearly all observed ones.
MIN_BEYOND_SHARE = 0.15
# Fewer values can be there by chance.
MIN_BEYOND_COUNT = 8
INNER_QUANTILES = (0.005, 0.995)
MIN_OBSERVED_COUNT = 30
# An end is a natural limit if more than this share of the observed values, and more than one, equal it.
MAX_TIED_SHARE = 0.02
# The largest fraction and percentage.
NATURAL_LIMITS = np.array([1, 100, np.inf])


class Extrapolation(NamedTuple):
    """Where no training row is similar, a linear prediction replaces the blend.

    Attributes
    ----------
    coefficients : ndarray of shape (2,)
        The slope and intercept that calibrate the prediction. Censoring slows the estimate of the normal distribution.
    inner_range : ndarray of shape (2,)
        The calibrated predictions that do not replace the blend. It is infinite at an end that is not open.
    limits : ndarray of shape (2,)
        The range of the imputed values.
    """

    coefficients: np.ndarray
    inner_range: np.ndarray
    limits: np.ndarray

    @classmethod
    def from_predictions(cls, observed_values: np.ndarray, values: np.ndarray, predictions: np.ndarray) -> Self | None:
        """Find the open ends of a column, or return None if it has none.

        `values` is a sample of the column, with NaN, and `predictions` has their unclipped linear predictions.
        """
        is_missing = np.isnan(values)
        if not is_missing.any() or np.count_nonzero(~is_missing) < MIN_OBSERVED_COUNT:
            return None
        regression = LinearRegression().fit(predictions[~is_missing, None], values[~is_missing])
        if regression.score(predictions[~is_missing, None], values[~is_missing]) < MIN_EXPLAINED_VARIANCE:
            return None
        coefficients = np.array([regression.coef_[0], regression.intercept_])
        calibrated = np.polyval(coefficients, predictions)
        inner_range = np.quantile(calibrated[~is_missing], INNER_QUANTILES)
        is_beyond = np.column_stack([calibrated < inner_range[0], calibrated > inner_range[1]])[is_missing]
        observed_range = np.array([observed_values.min(), observed_values.max()])
        tied_counts = (observed_values[:, None] == observed_range).sum(axis=0)
        is_censored = is_beyond.sum(axis=0) >= max(MIN_BEYOND_SHARE * len(is_beyond), MIN_BEYOND_COUNT)
        is_open = is_censored & (tied_counts <= max(MAX_TIED_SHARE * len(observed_values), 1))
        lower_limit = 0 if observed_range[0] >= 0 else -np.inf
        # Only a column that is never negative may be a fraction or a percentage.
        upper_limits = NATURAL_LIMITS if lower_limit == 0 else np.array([0, np.inf])
        upper_limit = upper_limits[upper_limits >= observed_range[1]].min()
        limits = np.where(is_open, [lower_limit, upper_limit], observed_range)
        return cls(coefficients, np.where(is_open, inner_range, [-np.inf, np.inf]), limits) if is_open.any() else None

    def extend_values(self, values: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return `values`, except where the linear `predictions` are beyond an open end."""
        calibrated = np.polyval(self.coefficients, predictions)
        return np.where(calibrated == calibrated.clip(*self.inner_range), values, calibrated.clip(*self.limits))
