"""Per-column statistics that serve as imputed values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from sklearn.impute import SimpleImputer

from foldwise.features.numeric import compute_center_and_spread

OUTLIER_SPREADS = 100


@dataclass(frozen=True)
class InlierRange:
    """The values of a column that are not extreme outliers: those within `radius` of `center`."""

    center: float = 0
    radius: float = np.inf

    @classmethod
    def from_values(cls, values: np.ndarray) -> Self:
        """Return the range of observed numbers."""
        center, spread = compute_center_and_spread(values)
        return cls(center, OUTLIER_SPREADS * spread)

    def mask_outliers(self, values: np.ndarray) -> np.ndarray:
        """Return a copy of `values` with NaN outside the range."""
        return np.where(np.abs(values - self.center) <= self.radius, values, np.nan)


def compute_robust_mean(values: np.ndarray) -> float:
    """Compute the mean without extreme outliers, one of which would otherwise distort every imputed value."""
    inliers = InlierRange.from_values(values).mask_outliers(values)
    return float(inliers[~np.isnan(inliers)].mean())


def find_most_frequent(codes: np.ndarray) -> float:
    """Return the most frequent category code. A tie goes to the smallest code."""
    return float(np.bincount(codes.astype(int)).argmax())


def compute_column_statistics(
    matrix: np.ndarray, categorical_mask: np.ndarray, statistic: Literal["median"] | Callable[[np.ndarray], float]
) -> np.ndarray:
    """Compute `statistic` of each numeric column, and the most frequent code of each categorical column.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        Feature matrix, with NaN for missing values.
    categorical_mask : ndarray of shape (n_features,)
        Marks the categorical columns.
    statistic : "median" or callable
        Statistic of the observed values of a numeric column.

    Returns
    -------
    statistics : ndarray of shape (n_features,)
        One value per column; 0 for a column without observed values.
    """
    statistics = np.zeros(matrix.shape[1])
    has_values = ~np.isnan(matrix).all(axis=0)
    strategies = [(has_values & categorical_mask, find_most_frequent), (has_values & ~categorical_mask, statistic)]
    for column_mask, strategy in strategies:
        if column_mask.any():
            statistics[column_mask] = SimpleImputer(strategy=strategy).fit(matrix[:, column_mask]).statistics_
    return statistics
