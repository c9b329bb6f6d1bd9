"""Student's t intervals for a score, from the rows' contributions to it.

The bootstrap is too narrow with few groups or heavy tails, and ignores how a score changes over time.
"""

import numpy as np
from scipy.special import expit, logit, ndtri, stdtrit

from foldwise.metrics.base import Metric
from foldwise.utils.weights import compute_effective_size

UPPER_QUANTILE = 0.975
# The rows of a fold share one fitted model, whose variance no resampling of rows reveals (Bayle, Mackey and Janson
# 2025). Intervals are widened by this factor.
INTERVAL_INFLATION = 1.25
# The jackknife measures the deviation of a dominant group directly, so its size costs no degrees of freedom below this.
MIN_DEGREES_OF_FREEDOM = 3
# A sample from a heavy tail usually lacks the rows that dominate the mean. Such a row is assumed to have this many
# times the largest contribution that was observed.
UNSEEN_ROW_FACTOR = 2
# Limits an exponent, so that a bound stays finite.
MAX_LOG_RATIO = 20

LOWER_AND_UPPER = np.array([-1, 1])


def compute_jackknife_interval(
    metric: Metric, score: float, contributions: np.ndarray, group_codes: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    """Return the bounds of a 95% confidence interval from the delete-one-group jackknife of the linearized score.

    Parameters
    ----------
    metric : Metric
        The metric, whose range determines the scale on which the interval is symmetric.
    score : float
        The score of all rows.
    contributions : ndarray of shape (n_samples,)
        Each row's contribution to `score`, as `center_contributions` returns it.
    group_codes : ndarray of shape (n_samples,)
        Each row's group, from 0 and without gaps.
    sample_weight : ndarray of shape (n_samples,) or None
        The weights, with mean 1.
    """
    row_count = len(contributions)
    group_sizes = np.bincount(group_codes, sample_weight)
    group_count = len(group_sizes)
    group_effects = np.bincount(group_codes, contributions) / (row_count - group_sizes)
    variance = (group_count - 1) / group_count * np.sum(group_effects**2)

    effective_group_count = compute_effective_size(group_sizes)
    degrees_of_freedom = max(effective_group_count - 1, min(MIN_DEGREES_OF_FREEDOM, group_count - 1))

    shifts = _compute_unseen_group_effects(metric, group_effects, contributions / row_count)
    half_widths = stdtrit(degrees_of_freedom, UPPER_QUANTILE) * np.sqrt(variance + shifts**2)
    # A few groups can be alike by coincidence, which makes the score no more certain than independent rows would.
    min_half_width = ndtri(UPPER_QUANTILE) * np.sqrt(contributions.var() / row_count)
    offsets = LOWER_AND_UPPER * INTERVAL_INFLATION * half_widths.clip(min_half_width)
    return _offset_within_bounds(metric, score + shifts, offsets)


def _compute_unseen_group_effects(metric: Metric, group_effects: np.ndarray, row_effects: np.ndarray) -> np.ndarray:
    """Return how far one more extreme group would lower and raise the score, as in Fay and Feuer's gamma interval.

    A group cannot have an extreme effect on a metric with a finite range, nor lower a loss by much.
    """
    effects = np.append(group_effects, UNSEEN_ROW_FACTOR * row_effects)
    is_bounded_below, is_bounded_above = np.isfinite(metric.bounds)
    lower_effect = 0 if is_bounded_below else effects.min()
    upper_effect = 0 if is_bounded_below and is_bounded_above else effects.max()
    return np.array([lower_effect, upper_effect])


def compute_next_period_change(
    contributions: np.ndarray, periods: np.ndarray, sample_weight: np.ndarray | None
) -> float:
    """Return how far the linear trend of the periods' scores puts the next period from the score of all rows.

    The parameters are those of `compute_next_period_interval`.
    """
    period_effects = _compute_period_effects(contributions, periods, sample_weight)
    period_count = len(period_effects)
    return float(np.polyval(np.polyfit(np.arange(period_count), period_effects, deg=1), period_count))


def compute_next_period_interval(
    metric: Metric, score: float, contributions: np.ndarray, periods: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    """Return the bounds of a 95% prediction interval for the score of one more period, whether or not a trend holds.

    The parameters are those of `compute_jackknife_interval`, with periods in time order in place of groups.
    """
    period_effects = _compute_period_effects(contributions, periods, sample_weight)
    period_count = len(period_effects)
    variance = max(period_effects.var(ddof=1) * (1 + 1 / period_count), contributions.var() / len(contributions))
    half_width = stdtrit(period_count - 1, UPPER_QUANTILE) * np.sqrt(variance)
    changes = np.sort([0, compute_next_period_change(contributions, periods, sample_weight)])
    return _offset_within_bounds(metric, np.full(2, score), changes + LOWER_AND_UPPER * half_width)


def _compute_period_effects(
    contributions: np.ndarray, periods: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    return np.asarray(np.bincount(periods, contributions) / np.bincount(periods, sample_weight))


def _offset_within_bounds(metric: Metric, scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Add `offsets` to `scores` by the delta method, on the logit or the log scale if the metric has two bounds or one.

    A score on a bound stays there.
    """
    lower, upper = metric.bounds
    scores = scores.clip(lower, upper)
    lower_distances = scores - lower
    upper_distances = upper - scores
    # The derivative of the link function. The term of an infinite bound is 0.
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = np.nan_to_num(offsets * (1 / lower_distances + 1 / upper_distances))
    steps = steps.clip(-MAX_LOG_RATIO, MAX_LOG_RATIO)
    if np.isfinite(lower) and np.isfinite(upper):
        return np.asarray(lower + (upper - lower) * expit(logit(lower_distances / (upper - lower)) + steps))
    if np.isfinite(lower):
        return np.asarray(lower + lower_distances * np.exp(steps))
    if np.isfinite(upper):
        return np.asarray(upper - upper_distances * np.exp(-steps))
    return np.asarray(scores + offsets)
