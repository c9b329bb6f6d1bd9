"""The Bayesian bootstrap of a score."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import norm

from foldwise.metrics.base import Metric, PseudoObservations
from foldwise.metrics.sample_weights import apply_weights
from foldwise.metrics.t_intervals import INTERVAL_INFLATION
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.weights import compute_effective_size

MAX_DRAW_COUNT = 200
MIN_DRAW_COUNT = 40
# Limits rows × repeats × draws, and so the run time on a large table.
MAX_RESAMPLED_ROWS = 4_000_000


def compute_mean_score(
    metric: Metric, y: np.ndarray, predictions_by_repeat: Sequence[Predictions], sample_weight: np.ndarray | None = None
) -> float:
    """Return the mean score of the repeats."""
    return float(np.mean([metric.score(y, predictions, sample_weight) for predictions in predictions_by_repeat]))


def compute_bootstrap_interval(
    metric: Metric,
    y: np.ndarray,
    predictions_by_repeat: Sequence[Predictions],
    group_codes: np.ndarray,
    prior: PseudoObservations,
    sample_weight: np.ndarray | None,
    random_state: int,
) -> np.ndarray:
    """Return the bounds of a 95% interval, from random weights for the groups and for the rows of `prior`.

    `group_codes` number the groups from 0, and `sample_weight` has mean 1. The other parameters are those of
    `estimate_score`.
    """
    rng = np.random.default_rng(random_state)
    group_count = int(group_codes.max()) + 1
    prior_scales = _compute_prior_scales(y, group_codes, prior.y, sample_weight)
    extended_y = np.append(y, prior.y)
    extended_predictions = [
        Predictions.concatenate([predictions, prior.predictions]) for predictions in predictions_by_repeat
    ]

    draw_count = int(np.clip(MAX_RESAMPLED_ROWS / len(y) / len(predictions_by_repeat), MIN_DRAW_COUNT, MAX_DRAW_COUNT))
    draws = np.empty(draw_count)
    for draw_index in range(draw_count):
        group_weights = rng.exponential(size=group_count)
        prior_weights = rng.gamma(prior.weights) * prior_scales
        weights = np.append(apply_weights(group_weights[group_codes], sample_weight), prior_weights)
        draws[draw_index] = compute_mean_score(metric, extended_y, extended_predictions, weights)

    score = compute_mean_score(metric, y, predictions_by_repeat, sample_weight)
    return np.asarray(np.clip(score + INTERVAL_INFLATION * (_compute_interval(draws) - score), *metric.bounds))


def _compute_prior_scales(
    y: np.ndarray, group_codes: np.ndarray, prior_y: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    """Return the number of rows that each pseudo-observation stands for, of the same shape as `prior_y`.

    A class that is confined to a few groups is observed a group at a time. One that all groups have is observed by row.
    With weights, the pseudo-count refers to the class's effective sample size, as in Korn and Graubard's interval.
    """
    scales = np.ones(len(prior_y))
    group_count = group_codes.max() + 1
    for class_index in np.unique(prior_y):
        rows_per_group = np.unique_counts(group_codes[y == class_index]).counts
        absent_fraction = 1 - len(rows_per_group) / group_count
        scales[prior_y == class_index] = max(absent_fraction * rows_per_group.mean(), 1)
        if sample_weight is not None:
            class_weights = sample_weight[y == class_index]
            scales[prior_y == class_index] *= class_weights.sum() / compute_effective_size(class_weights)
    return scales


def _compute_interval(draws: np.ndarray) -> np.ndarray:
    """Return the percentile interval, or its normal approximation if the draws are too few to estimate the tails."""
    if len(draws) < MAX_DRAW_COUNT:
        return np.array(norm.interval(0.95, draws.mean(), draws.std()))
    return np.quantile(draws, [0.025, 0.975])
