"""The metrics by which two scores are compared, with their equivalence margins."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from foldwise.comparison.contributions import ContributionsByMetric
from foldwise.comparison.differences import Criterion
from foldwise.comparison.paired_tests import ROUNDING_TOLERANCE
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds
from foldwise.tasks.task import Task
from foldwise.utils.records import Record

MARGIN_FRACTION = 0.02  # the default margin, as a fraction of the range from the baseline's score to a perfect one
SEED_TOLERANCE_IN_MARGINS = 1.25  # the plausible difference between two fits that differ only in their seeds


class PartialScoring(Record):
    """A cross-validation of which only `fit_count` folds are fitted. See `Criterion` for `full_sample_ratio`."""

    fit_count: int
    full_sample_ratio: float

    @classmethod
    def from_folds(cls, folds: Folds) -> Self | None:
        """Describe `folds`, or return None if all of them are fitted."""
        if not folds.unused_splits:
            return None
        full_sample_ratio = len(folds.development_indices) / len(folds.scored_indices)
        return cls(fit_count=len(folds.fit_splits), full_sample_ratio=full_sample_ratio)


def create_criteria(
    task: Task,
    y: np.ndarray,
    metric: Metric,
    *,
    sample_weight: np.ndarray | None = None,
    tune_decisions: bool = True,
    margin: float | None = None,
    partial_scoring: PartialScoring | None = None,
) -> list[Criterion]:
    """Return the criterion of the primary metric, and those of the task's secondary metrics.

    Parameters
    ----------
    task : Task
        The fitted task.
    y : ndarray of shape (n_samples,)
        The true values of the scored rows.
    metric : Metric
        The primary metric.
    sample_weight : ndarray of shape (n_samples,), optional
        The weight of each row.
    tune_decisions : bool, default=True
        Whether the predictions were calibrated. If not, a probabilistic metric is no secondary criterion, because it
        would only measure the miscalibration that resampling causes.
    margin : float, optional
        The equivalence margin of the primary metric. By default it follows from `MARGIN_FRACTION`, and
        `limit_margins` may lower it.
    partial_scoring : PartialScoring, optional
        Set if only some folds are fitted.
    """

    def create_criterion(compared_metric: Metric) -> Criterion:
        score_range = task.scorer.compute_score_range(y, compared_metric, sample_weight)
        return _create_criterion(compared_metric, score_range, partial_scoring)

    primary_criterion = replace(create_criterion(metric), requires_agreement=False)
    if margin:
        primary_criterion = replace(primary_criterion, margin=margin, max_relative_margin=None)
    criteria = [primary_criterion]
    _, *secondary_metrics = task.metrics.list_compared(metric)
    for secondary_metric in secondary_metrics:
        if tune_decisions or not secondary_metric.needs_probabilities:
            criteria.append(create_criterion(secondary_metric))
    return criteria


def limit_margins(criteria: Sequence[Criterion], sides: Collection[ContributionsByMetric]) -> list[Criterion]:
    """Lower each margin to its `max_relative_margin` of the error that the best of `sides` has left.

    The tolerances keep their values, so this does not change which differences are statistically significant.
    """

    def limit_margin(criterion: Criterion) -> Criterion:
        if criterion.max_relative_margin is None:
            return criterion
        errors = np.array([criterion.perfect_score - side[criterion.name].signed_score for side in sides])
        max_margin = criterion.max_relative_margin * errors.min(where=np.isfinite(errors), initial=np.inf)
        return replace(criterion, margin=min(criterion.margin, max(float(max_margin), criterion.rounding_tolerance)))

    return [limit_margin(criterion) for criterion in criteria]


def _create_criterion(metric: Metric, score_range: float, partial_scoring: PartialScoring | None) -> Criterion:
    margin = MARGIN_FRACTION * score_range
    criterion = Criterion(
        metric.name,
        metric.title,
        margin,
        rounding_tolerance=ROUNDING_TOLERANCE * score_range,
        requires_agreement=metric.requires_agreement,
        width_factor=metric.width_factor,
        max_relative_margin=metric.max_relative_margin,
        perfect_score=max(metric.sign * bound for bound in metric.bounds),
    )
    if partial_scoring is None:
        return criterion
    return replace(
        criterion,
        seed_tolerance=SEED_TOLERANCE_IN_MARGINS * margin / np.sqrt(partial_scoring.fit_count),
        full_sample_ratio=partial_scoring.full_sample_ratio,
    )
