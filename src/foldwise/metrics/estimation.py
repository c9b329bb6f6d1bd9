"""Estimating a score with a 95% interval, from rows that may be grouped or ordered in time."""

import functools
from collections.abc import Sequence

import numpy as np

from foldwise.metrics.base import Metric
from foldwise.metrics.bootstrap import compute_bootstrap_interval, compute_mean_score
from foldwise.metrics.estimate import Estimate
from foldwise.metrics.sample_weights import center_contributions, normalize_weights
from foldwise.metrics.t_intervals import (
    compute_jackknife_interval,
    compute_next_period_change,
    compute_next_period_interval,
)
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.weights import compute_effective_size

MIN_GROUP_COUNT = 3
# Fewer than MIN_GROUP_COUNT groups may have at most this fraction of the rows, or of their weight.
MAX_DOMINANT_FRACTION = 0.9


def estimate_score(
    metric: Metric,
    y: np.ndarray,
    predictions_by_repeat: Sequence[Predictions],
    *,
    groups: np.ndarray | None = None,
    periods: np.ndarray | None = None,
    sample_weight: np.ndarray | None = None,
    random_state: int,
) -> Estimate:
    """Estimate a score, with the union of the 95% intervals that apply to the rows.

    Parameters
    ----------
    metric : Metric
        The metric to estimate.
    y : ndarray of shape (n_samples,)
        The true values.
    predictions_by_repeat : sequence of Predictions
        The predictions of the same rows from each repeat of the cross-validation.
    groups : ndarray of shape (n_samples,), optional
        The group of each row. If given, the groups are the independent units.
    periods : ndarray of shape (n_samples,), optional
        The period of each row, from 0 in time order and without gaps. If given, the next period's score is estimated.
    sample_weight : ndarray of shape (n_samples,), optional
        The positive weight of each row, in any unit.
    random_state : int
        The seed of the bootstrap.

    Returns
    -------
    Estimate
        The mean score of the repeats, extrapolated if it worsens over `periods`. It has an interval, or the reason why
        the rows support none.
    """
    sample_weight = normalize_weights(sample_weight)
    effective_row_count = None if sample_weight is None else round(compute_effective_size(sample_weight), 1)
    create_estimate = functools.partial(Estimate, row_count=len(y), effective_row_count=effective_row_count)
    score = compute_mean_score(metric, y, predictions_by_repeat, sample_weight)
    reason = find_no_interval_reason(score, len(y), groups, periods, sample_weight)
    if reason is not None:
        return create_estimate(score=score, low=None, high=None, no_interval_reason=reason)

    group_codes = np.arange(len(y)) if groups is None else np.unique_inverse(groups).inverse_indices
    by_repeat = [metric.compute_row_contributions(y, item, sample_weight) for item in predictions_by_repeat]
    contributions = center_contributions(np.mean(by_repeat, axis=0), sample_weight)
    prior = metric.create_pseudo_observations(y, n_outputs=predictions_by_repeat[0].y_score.shape[1])

    bounds = [score]
    bounds.extend(
        compute_bootstrap_interval(metric, y, predictions_by_repeat, group_codes, prior, sample_weight, random_state)
    )
    # Among independent rows of equal weight, a prior already stands for the errors that the sample lacks.
    if groups is not None or sample_weight is not None or len(prior.y) == 0:
        bounds.extend(compute_jackknife_interval(metric, score, contributions, group_codes, sample_weight))
    change = 0.0
    if periods is not None:
        bounds.extend(compute_next_period_interval(metric, score, contributions, periods, sample_weight))
        change = compute_next_period_change(contributions, periods, sample_weight)

    low = float(np.nanmin(bounds))
    high = float(np.nanmax(bounds))
    # An improvement is not extrapolated: it mostly reflects the growing training set, and levels off.
    if metric.sign * change >= 0:
        return create_estimate(score=score, low=low, high=high)
    next_score = float(np.clip(score + change, low, high))
    return create_estimate(score=next_score, low=low, high=high, past_score=score)


def find_no_interval_reason(
    score: float,
    row_count: int,
    groups: np.ndarray | None,
    periods: np.ndarray | None,
    sample_weight: np.ndarray | None = None,
) -> str | None:
    """Return why the rows support no interval, or None. See `estimate_score` for the last three parameters."""
    if not np.isfinite(score):
        return "the score is undefined on these rows"
    if periods is not None and periods.max() == 0:
        return "it is based on 1 period, which does not show how the score varies over time"
    unit = "row" if groups is None else "group"
    group_codes = np.arange(row_count) if groups is None else np.unique_inverse(groups).inverse_indices
    group_sizes = np.sort(np.bincount(group_codes, sample_weight))[::-1]
    if len(group_sizes) < MIN_GROUP_COUNT:
        return f"it is based on {len(group_sizes)} {unit}(s), and an interval needs {MIN_GROUP_COUNT}"
    dominant_fraction = group_sizes[: MIN_GROUP_COUNT - 1].sum() / group_sizes.sum()
    if dominant_fraction > MAX_DOMINANT_FRACTION:
        total = "rows" if sample_weight is None else "weight"
        return f"{MIN_GROUP_COUNT - 1} of the {len(group_sizes):,} {unit}s have {dominant_fraction:.0%} of the {total}"
    return None
