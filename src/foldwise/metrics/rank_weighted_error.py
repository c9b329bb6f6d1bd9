"""The rank-weighted error: an RMSE that a few extreme rows cannot dominate.

The squared error of a row is twice the integral of `abs(y - t)` over the values `t` between the prediction and `y`.
Here `t` is weighted by the density of the target's distinct values, so the sparse tails have little weight, and the
loss is roughly the error times the number of ranks that it spans. That is a Bregman divergence. Like the squared error,
and unlike the absolute error, its expectation is therefore lowest for the conditional mean.
"""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from foldwise.postprocessing.predictions import Predictions


def compute_rank_weighted_error(y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """Return the root of the mean loss, relative to that of predicting the mean. It is NaN if `y` is constant."""
    if np.ptp(y) == 0:
        return np.nan
    loss = np.average(_compute_losses(y, y_pred), weights=sample_weight)
    baseline_losses = _compute_losses(y, np.average(y, weights=sample_weight))
    return float(np.sqrt(loss / np.average(baseline_losses, weights=sample_weight)))


def compute_rank_weighted_error_influence(
    y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None
) -> np.ndarray:
    """Return the influence of each row, through its own loss and the baseline's. The ranks count as fixed."""
    if np.ptp(y) == 0:
        return np.zeros(len(y))
    losses = _compute_losses(y, predictions.y_pred)
    baseline_losses = _compute_losses(y, np.average(y, weights=sample_weight))
    baseline_loss = np.average(baseline_losses, weights=sample_weight)
    loss_ratio = np.average(losses, weights=sample_weight) / baseline_loss
    return np.asarray((losses - loss_ratio * baseline_losses) / baseline_loss / (2 * np.sqrt(loss_ratio) or 1))


def _compute_losses(y: np.ndarray, y_pred: np.ndarray | float) -> np.ndarray:
    """Return the divergence of each row, for the convex function whose derivative is the interpolated rank.

    Ties in `y` share one rank, so that the loss does not jump at a point mass, such as a cost of 0.
    """
    knots, y_indices = np.unique(y, return_inverse=True)
    ranks = np.arange(len(knots), dtype=float)
    rank_integrals = cumulative_trapezoid(ranks, knots, initial=0)

    # The rank is constant outside the range of `y`, so a prediction there has the loss of the nearest bound.
    clipped = np.clip(y_pred, knots[0], knots[-1])
    predicted_ranks = np.interp(clipped, knots, ranks)
    # Integrating from the nearest knot avoids cancellation where a prediction is almost exact.
    nearest_indices = np.rint(predicted_ranks).astype(int)
    partial_integrals = (clipped - knots[nearest_indices]) * (nearest_indices + predicted_ranks) / 2
    integrals = rank_integrals[y_indices] - rank_integrals[nearest_indices] - partial_integrals
    return np.asarray((integrals - predicted_ranks * (y - clipped)).clip(0))
