"""Simultaneous comparison of all pipelines, and of the components on each axis of the grid.

The probability of any false claim is at most `ALPHA`. Half of it is allocated to the pipelines and half to the
components, and each half is divided equally among its pairs and criteria (Bonferroni).
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.comparison.contributions import UNCALIBRATED_SUFFIX, ContributionsByMetric, ScoreContributions
from foldwise.comparison.criteria import PartialScoring, create_criteria, limit_margins
from foldwise.comparison.differences import Criterion, PairedComparison, ScoreDifference, get_ranking_criterion
from foldwise.comparison.paired_tests import (
    ALPHA,
    compare_pair,
    compute_pairwise_differences,
    find_probable_leads,
)
from foldwise.config.axes import AXIS_NAMES, group_matched_pipelines, parse_pipeline_name
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.results import PipelineResult
from foldwise.utils.arrays import safe_divide


@dataclass
class SharedScores:
    """One pipeline's `result` and `contributions` on the folds of `SharedRows`."""

    result: PipelineResult
    contributions: ContributionsByMetric


@dataclass
class SharedRows:
    """The first `folds`, on which racing had stopped no pipeline yet, with the `scores` of each pipeline by name.

    Components are compared on these. An average over the pipelines that remain would omit those that a component harms.
    """

    folds: Folds
    scores: dict[str, SharedScores]

    @property
    def contributions(self) -> dict[str, ContributionsByMetric]:
        """The contributions of each pipeline, in grid order."""
        return {name: scores.contributions for name, scores in self.scores.items()}


@dataclass
class GridComparison:
    """The outcome of all paired tests on a grid.

    Attributes
    ----------
    contributions : dict of str to ContributionsByMetric
        By name, for the pipelines that have a score on all folds, in grid order.
    criteria : list of Criterion
        The primary metric comes first, and the metric with the lowest variance last.
    defeats : dict of str to ScoreDifference
        For each pipeline that is significantly worse than another, its most significant difference.
    component_pairs : list of PairedComparison
        Every two components of an axis that have matched pipelines.
    uncalibrated_pairs : list of PairedComparison
        Every two resamplers, by the primary metric before calibration and decision tuning.
    shared_rows : SharedRows or None
        The rows on which the components are compared, if racing has stopped any pipeline.
    """

    contributions: dict[str, ContributionsByMetric]
    criteria: list[Criterion]
    defeats: dict[str, ScoreDifference]
    component_pairs: list[PairedComparison]
    uncalibrated_pairs: list[PairedComparison]
    shared_rows: SharedRows | None = None

    @property
    def stopped_names(self) -> list[str]:
        """The pipelines that racing has stopped, in grid order."""
        if self.shared_rows is None:
            return []
        return [name for name in self.shared_rows.scores if name not in self.contributions]

    @property
    def contenders(self) -> list[str]:
        """The pipelines that are not significantly worse than any other, best primary score first."""
        undefeated = [name for name in self.contributions if name not in self.defeats]
        return sorted(undefeated, key=lambda name: -self.get_signed_score(name, self.criteria[0]))

    @property
    def ranking_criterion(self) -> Criterion:
        """The criterion that selects the leader."""
        return get_ranking_criterion(self.criteria)

    def get_signed_score(self, pipeline_name: str, criterion: Criterion) -> float:
        """Return a pipeline's score by `criterion`, signed so that higher is better."""
        return self.contributions[pipeline_name][criterion.name].signed_score


def compare_pipelines(
    contributions: dict[str, ContributionsByMetric],
    folds: Folds,
    *,
    metric: Metric,
    tune_decisions: bool,
    margin: float | None = None,
    shared_rows: SharedRows | None = None,
) -> GridComparison:
    """Test every pair of pipelines and every pair of components.

    Parameters
    ----------
    contributions : dict of str to ContributionsByMetric
        The result of `compute_contributions` for each pipeline that has a score, in grid order.
    folds : Folds
        The splits that the pipelines were scored on.
    metric : Metric
        The primary metric.
    tune_decisions, margin
        See `create_criteria`.
    shared_rows : SharedRows, optional
        The scores of all pipelines on the first folds, if racing has stopped any.
    """
    create_grid_criteria = functools.partial(
        create_criteria,
        folds.task,
        folds.y[folds.scored_indices],
        metric,
        sample_weight=folds.get_weights(folds.scored_indices),
        tune_decisions=tune_decisions,
        margin=margin,
    )
    criteria = create_grid_criteria(partial_scoring=PartialScoring.from_folds(folds))
    criteria = limit_margins(criteria, contributions.values())
    shared_contributions = contributions
    shared_criteria = criteria
    if shared_rows is not None:
        shared_contributions = shared_rows.contributions
        shared_criteria = create_grid_criteria(partial_scoring=PartialScoring.from_folds(shared_rows.folds))
        shared_criteria = limit_margins(shared_criteria, shared_contributions.values())

    uncalibrated_pairs = []
    if tune_decisions and folds.task.predictor.tunes_decisions:
        uncalibrated_pairs = _compare_uncalibrated_resamplers(shared_contributions, shared_criteria[0])
    return GridComparison(
        contributions=contributions,
        criteria=criteria,
        defeats=find_defeats(contributions, criteria, shared_contributions),
        component_pairs=compare_components(shared_contributions, shared_criteria),
        uncalibrated_pairs=uncalibrated_pairs,
        shared_rows=shared_rows,
    )


def find_defeats(
    contributions: Mapping[str, ContributionsByMetric],
    criteria: Sequence[Criterion],
    family: Mapping[str, ContributionsByMetric] | None = None,
) -> dict[str, ScoreDifference]:
    """Find each pipeline that is significantly worse than another, with its most significant difference.

    A pipeline that is defeated by one criterion takes no part in the tests by the following criteria, so good
    probabilities never outweigh the primary metric. By a criterion that `requires_agreement`, a pipeline is defeated
    only by one that is probably better by the primary metric too.

    The error rate is divided among the pairs of `family`, the pipelines from which those of `contributions` were
    selected. By default it is `contributions`.
    """
    distinct_count = _count_distinct_pipelines(family or contributions, criteria)
    pair_count = max(distinct_count * (distinct_count - 1) / 2, 1)
    alpha = ALPHA / 2 / len(criteria) / pair_count

    defeats: dict[str, ScoreDifference] = {}
    for criterion in criteria:
        names = [name for name in contributions if name not in defeats]
        differences, half_widths = compute_pairwise_differences(
            [contributions[name][criterion.name] for name in names], alpha
        )
        half_widths *= criterion.width_factor
        standardized = np.nan_to_num(safe_divide(differences, half_widths.clip(criterion.tolerance)))
        if criterion.requires_agreement:
            has_agreement = find_probable_leads([contributions[name][criteria[0].name] for name in names])
            standardized[~has_agreement] = 0
        for trailer_index, leader_index in enumerate(standardized.argmax(axis=0)):
            if standardized[leader_index, trailer_index] > 1:
                defeats[names[trailer_index]] = ScoreDifference(
                    leader=names[leader_index],
                    trailer=names[trailer_index],
                    criterion=criterion,
                    value=float(differences[leader_index, trailer_index]),
                    half_width=float(half_widths[leader_index, trailer_index]),
                )
    return defeats


def compare_components(
    contributions: Mapping[str, ContributionsByMetric], criteria: Sequence[Criterion]
) -> list[PairedComparison]:
    """Compare every two components of each axis by their mean scores on matched pipelines."""
    matched_pairs = list(_match_component_pairs(list(contributions)))
    comparisons = []
    for axis, pipelines_by_component in matched_pairs:
        sides = {
            component: _average_contributions([contributions[name] for name in pipeline_names], criteria)
            for component, pipeline_names in pipelines_by_component.items()
        }
        differences = compare_pair(sides, criteria, ALPHA / 2 / len(matched_pairs))
        if differences:
            matched_count = min(len(pipeline_names) for pipeline_names in pipelines_by_component.values())
            comparisons.append(PairedComparison(differences, axis, matched_count))
    return comparisons


def _count_distinct_pipelines(contributions: Mapping[str, ContributionsByMetric], criteria: Sequence[Criterion]) -> int:
    """Count pipelines once if they agree in every block, which makes their tests identical. Equal scores do not."""
    fingerprints = set()
    for by_metric in contributions.values():
        compared = [by_metric[criterion.name] for criterion in criteria]
        fingerprints.add(tuple(np.hstack([item.signed_score, *item.by_block]).tobytes() for item in compared))
    return len(fingerprints)


def _compare_uncalibrated_resamplers(
    contributions: Mapping[str, ContributionsByMetric], criterion: Criterion
) -> list[PairedComparison]:
    uncalibrated = replace(
        criterion, name=criterion.name + UNCALIBRATED_SUFFIX, title=f"uncalibrated {criterion.title}"
    )
    return [pair for pair in compare_components(contributions, [uncalibrated]) if pair.axis == "resampler"]


def _match_component_pairs(pipeline_names: Sequence[str]) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """Yield each axis with two of its components, and for both the pipelines that differ only in that component."""
    for axis in AXIS_NAMES:
        groups = group_matched_pipelines(pipeline_names, axis)
        components = dict.fromkeys(parse_pipeline_name(name)[axis] for name in pipeline_names)
        for first, second in itertools.combinations(components, 2):
            shared_groups = [group for group in groups if first in group and second in group]
            if shared_groups:
                first_pipelines = [group[first] for group in shared_groups]
                second_pipelines = [group[second] for group in shared_groups]
                yield axis, {first: first_pipelines, second: second_pipelines}


def _average_contributions(
    contributions: Sequence[ContributionsByMetric], criteria: Sequence[Criterion]
) -> ContributionsByMetric:
    return {
        criterion.name: ScoreContributions.from_mean([by_metric[criterion.name] for by_metric in contributions])
        for criterion in criteria
    }
