"""The verdict's paired test, for two models whose predictions come from different runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.comparison.contributions import ContributionsByMetric, ScoreContributions
from foldwise.comparison.criteria import limit_margins
from foldwise.comparison.differences import Criterion, Outcome, PairedComparison, ScoreDifference
from foldwise.comparison.outcomes import MetricDifference, PairedOutcome, RelativeOutcome
from foldwise.comparison.paired_tests import ALPHA, compare_pair
from foldwise.metrics.base import Metric
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.task import Task

SIDE_A = "A"
SIDE_B = "B"
MIN_BLOCK_COUNT = 3


@dataclass(frozen=True, kw_only=True)
class PairedTest:
    """The rows on which two models are compared, and the criteria.

    Attributes
    ----------
    task : Task
        The task that encodes `y` and both sides' predictions.
    metric : Metric
        The primary metric.
    criteria : sequence of Criterion
        The result of `create_criteria`.
    y : ndarray of shape (n_samples,)
        The true values.
    block_assignments : sequence of ndarray of shape (n_samples,)
        The result of `assign_blocks`.
    fold_layouts : sequence of ndarray of shape (n_repeats, n_samples)
        Each distinct assignment of rows to folds that produced the predictions. The widest of their intervals counts.
        The default is for two fixed models.
    sample_weight : ndarray of shape (n_samples,) or None
        The weight of each row.
    """

    task: Task
    metric: Metric
    criteria: Sequence[Criterion]
    y: np.ndarray
    block_assignments: Sequence[np.ndarray]
    fold_layouts: Sequence[Collection[np.ndarray]] = ((),)
    sample_weight: np.ndarray | None = None

    def compare_predictions(
        self, predictions_a: Sequence[Predictions], predictions_b: Sequence[Predictions], *, alpha: float = ALPHA
    ) -> PairedOutcome:
        """Test B against A with the error rate `alpha`. Each has one item per repeat, in the order of `y`."""
        differences: dict[str, ScoreDifference] = {}
        for fold_assignments in self.fold_layouts:
            sides = {
                SIDE_A: self._decompose_scores(predictions_a, fold_assignments),
                SIDE_B: self._decompose_scores(predictions_b, fold_assignments),
            }
            for difference in compare_pair(sides, limit_margins(self.criteria, sides.values()), alpha):
                name = difference.criterion.name
                differences[name] = _select_conservative(difference, differences.get(name, difference))

        reason = self._find_obstacle(differences)
        if reason:
            differences = {}
        primary, *secondary = [_summarize_metric(metric, sides, differences) for metric in self._list_metrics()]
        result = PairedOutcome(
            **primary.to_dict(), outcome=RelativeOutcome.INCONCLUSIVE, row_count=len(self.y), secondary=secondary
        )
        if reason:
            return result.model_copy(update={"reason": reason})
        if are_identical(predictions_a, predictions_b):
            return result.model_copy(update={"outcome": RelativeOutcome.EQUIVALENT})
        return _add_conclusion(result, PairedComparison(list(differences.values())))

    def _list_metrics(self) -> list[Metric]:
        names = {criterion.name for criterion in self.criteria}
        return [metric for metric in self.task.metrics.list_compared(self.metric) if metric.name in names]

    def _decompose_scores(
        self, predictions: Sequence[Predictions], fold_assignments: Collection[np.ndarray]
    ) -> ContributionsByMetric:
        return {
            metric.name: ScoreContributions.from_rows(
                metric,
                self.y,
                predictions,
                block_assignments=self.block_assignments,
                fold_assignments=fold_assignments,
                sample_weight=self.sample_weight,
            )
            for metric in self._list_metrics()
        }

    def _find_obstacle(self, tested_metrics: Collection[str]) -> str:
        """Return why these rows allow no test, or an empty string."""
        if self.metric.name not in tested_metrics:
            return f"The {self.metric.title} is undefined on these rows."
        if min(blocks.max() + 1 for blocks in self.block_assignments) < MIN_BLOCK_COUNT:
            return f"A test needs at least {MIN_BLOCK_COUNT} independent rows, groups or periods."
        return ""


def _select_conservative(first: ScoreDifference, second: ScoreDifference) -> ScoreDifference:
    return replace(
        first,
        half_width=max(first.half_width, second.half_width),
        lacks_agreement=first.lacks_agreement or second.lacks_agreement,
    )


def _summarize_metric(
    metric: Metric, sides: dict[str, ContributionsByMetric], differences: dict[str, ScoreDifference]
) -> MetricDifference:
    summary = MetricDifference(metric=metric.name, metric_title=metric.title, higher_is_better=metric.higher_is_better)
    score_a = metric.sign * sides[SIDE_A][metric.name].signed_score
    score_b = metric.sign * sides[SIDE_B][metric.name].signed_score
    if not np.isfinite(score_b - score_a):
        return summary
    summary.score_a = score_a
    summary.score_b = score_b
    summary.difference = score_b - score_a
    if metric.name in differences:
        summary.low = summary.difference - differences[metric.name].half_width
        summary.high = summary.difference + differences[metric.name].half_width
    return summary


def are_identical(predictions_a: Sequence[Predictions], predictions_b: Sequence[Predictions]) -> bool:
    """Return whether every repeat has exactly the same predictions on both sides."""
    if len(predictions_a) != len(predictions_b):
        return False
    return all(first.equals(second) for first, second in zip(predictions_a, predictions_b, strict=True))


def _add_conclusion(result: PairedOutcome, comparison: PairedComparison) -> PairedOutcome:
    if comparison.outcome is not Outcome.BETTER:
        return result.model_copy(update={"outcome": RelativeOutcome(comparison.outcome.value)})
    outcome = RelativeOutcome.BETTER if comparison.winner == SIDE_B else RelativeOutcome.WORSE
    decided_by = comparison.deciding_differences[0].criterion.name
    return result.model_copy(update={"outcome": outcome, "decided_by": decided_by})
