"""The weighted mean of several predictions that has the least squared error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from foldwise.imputation.auto.boosting import VALIDATION_FOLD_COUNT

# Relative to the mean squared error. It makes the problem strictly convex.
RIDGE = 1e-8
# The first candidate is penalized less, so that it takes the weight of any that equal it.
FIRST_RIDGE = 1e-11
# A smaller weight is set to 0, so that a prediction that is exact stays exact.
MIN_WEIGHT = 0.01


class Candidate(NamedTuple):
    """One prediction of a column.

    Attributes
    ----------
    method : str
        The name under which it is reported. A method may have several candidates.
    predictions : ndarray of shape (n_samples, n_outputs)
    is_booster_feature : bool
        Whether the booster that corrects the blend reads it.
    """

    method: str
    predictions: np.ndarray
    is_booster_feature: bool = False


def fit_blend_weights(candidates: Sequence[Candidate], expected: np.ndarray, row_mask: np.ndarray) -> np.ndarray:
    """Return the nonnegative weights with sum 1 that minimize the squared error in the rows of `row_mask`."""
    errors = np.stack([(candidate.predictions - expected)[row_mask].ravel() for candidate in candidates])
    gram = errors @ errors.T
    count = len(candidates)
    penalties = np.diag([FIRST_RIDGE, *[RIDGE] * (count - 1)])
    factor = np.linalg.cholesky(gram / (gram.diagonal().mean() or 1) + penalties, upper=True)
    # The error is homogeneous in the weights, so a penalty on their sum changes only their scale.
    weights, _ = nnls(np.vstack([factor, np.ones(count)]), np.append(np.zeros(count), 1), maxiter=100 * count)
    weights[weights < MIN_WEIGHT * weights.sum()] = 0
    return np.asarray(weights / weights.sum())


def blend_candidates(candidates: Sequence[Candidate], weights: np.ndarray) -> np.ndarray:
    """Return the weighted mean of the candidates' predictions."""
    terms = [weight * candidate.predictions for candidate, weight in zip(candidates, weights, strict=True)]
    return np.asarray(np.sum(terms, axis=0))


def is_consistently_better(
    predictions: np.ndarray, reference: np.ndarray, expected: np.ndarray, folds: np.ndarray, min_z_score: float
) -> bool:
    """Return whether `predictions` have a lower squared error than `reference` in each validation fold.

    Over all of them, the difference must be at least `min_z_score` standard errors.
    """
    is_validation = folds < VALIDATION_FOLD_COUNT
    if not is_validation.any():
        return False
    gains = ((reference - expected) ** 2 - (predictions - expected) ** 2).sum(axis=1)[is_validation]
    is_significant = gains.mean() > min_z_score * gains.std() / np.sqrt(len(gains))
    return bool(is_significant and (np.bincount(folds[is_validation], gains) >= 0).all())
