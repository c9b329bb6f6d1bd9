"""Element-wise array operations."""

import numpy as np


def safe_divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide element-wise, treating a denominator of 0 as 1, so that 0 / 0 is 0."""
    return np.asarray(numerator / np.where(denominator == 0, 1, denominator))


def canonicalize_floats(values: np.ndarray) -> np.ndarray:
    """Give NaN and zero, which have several bit patterns, one each, so that they hash alike. NaN becomes infinity."""
    return np.where(np.isnan(values), np.inf, values + 0.0)
