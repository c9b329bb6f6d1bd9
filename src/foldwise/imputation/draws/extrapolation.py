"""The limit on how far beyond the observed values a log-linear model draws, whose density may not decrease there.

The data do not determine the shape of a long tail in which every value is missing. So its limit is random, and the
variance between draws includes that uncertainty.
"""

import numpy as np

from foldwise.imputation.draws.terms import MIN_RELATIVE_VARIANCE, regularize_gram

# The limit is a random multiple of `BASE_DISTANCE` plus the distance of the row's predictors from the observed rows'.
FACTOR_RANGE = (0.5, 5.0)
BASE_DISTANCE = 2.0
MAX_P_VALUE = 0.02
SHORT_TAIL_BASE_DISTANCE = 0.75


def draw_max_distances(
    X: np.ndarray, y: np.ndarray, missing_X: np.ndarray, rng: np.random.Generator, *, has_long_tail: bool
) -> np.ndarray:
    """Return the limit for each row of `missing_X`, in standard deviations, given the observed rows' `X` and `y`.

    For a long tail it is 0 unless significantly more linear predictions lie beyond those of the observed rows than
    they would if the values were missing completely at random.
    """
    coefficients = np.linalg.solve(regularize_gram(X.T @ X), X.T @ y)
    fitted = X @ coefficients
    predicted = missing_X @ coefficients
    distances = np.abs(predicted - predicted.clip(fitted.min(), fitted.max())) / (fitted.std() + MIN_RELATIVE_VARIANCE)
    if not has_long_tail:
        return np.asarray(SHORT_TAIL_BASE_DISTANCE + distances)
    missing_fraction = len(missing_X) / (len(X) + len(missing_X))
    if missing_fraction ** np.count_nonzero(distances) > MAX_P_VALUE:
        return np.zeros(len(distances))
    return np.asarray(rng.uniform(*FACTOR_RANGE) * (BASE_DISTANCE + distances))
