"""Each component's mean score, over the pipelines that are matched with those of the other components of its axis.

An unmatched mean would be confounded with the other axes: `native` is combined only with the models that accept
missing values.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from foldwise.comparison.contributions import ScoreContributions
from foldwise.comparison.differences import Outcome, PairedComparison
from foldwise.comparison.paired_tests import ALPHA, compute_half_width
from foldwise.comparison.recommendation import Recommendation, get_recommendation
from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import group_matched_pipelines, parse_pipeline_name


class Standing(StrEnum):
    """A component relative to the recommended one. The values are stored in the report's tables and in MLflow."""

    RECOMMENDED = "recommended"
    BETTER = "better"
    WORSE = "worse"
    EQUIVALENT = "the same"
    INCONCLUSIVE = "not yet known"
    NOT_COMPARED = "not compared"


@dataclass
class MarginalMean:
    """The mean scores of one component.

    Attributes
    ----------
    axis : str
        The component's axis.
    component : str
        The component's name.
    pipeline_names : list of str
        The matched pipelines that the means are taken over.
    scores : dict of str to float
        The mean by metric name, and the confidence bounds of the primary metric as `NAME_low` and `NAME_high`.
        Empty if there is no matched pipeline.
    standing : Standing
        The outcome of the comparison with the recommended component.
    pair : PairedComparison or None
        That comparison, if there is one.
    """

    axis: str
    component: str
    pipeline_names: list[str]
    scores: dict[str, float]
    standing: Standing
    pair: PairedComparison | None


def compute_marginal_means(comparison_results: ComparisonResults) -> list[MarginalMean]:
    """Compute the marginal means of each axis that has several components, in grid order."""
    recommendation = get_recommendation(comparison_results)
    shared_results = comparison_results.shared_results
    marginal_means = []
    for axis, components in comparison_results.components_by_axis.items():
        if len(components) == 1:
            continue
        matched_pipelines = find_matched_pipelines(list(shared_results.comparison.contributions), axis)
        for component in components:
            pipeline_names = matched_pipelines.get(component, [])
            scores = _compute_mean_scores(shared_results, pipeline_names)
            standing, pair = _compare_with_recommended(recommendation, axis, component)
            marginal_means.append(MarginalMean(axis, component, pipeline_names, scores, standing, pair))
    return marginal_means


def build_marginal_means_table(marginal_means: Sequence[MarginalMean]) -> pd.DataFrame:
    """Build a table with one row per component."""
    return pd.DataFrame(
        {
            "axis": mean.axis,
            "level": mean.component,
            **mean.scores,
            "matched_cells": len(mean.pipeline_names),
            "standing": mean.standing.value,
        }
        for mean in marginal_means
    )


def find_matched_pipelines(pipeline_names: Sequence[str], axis: str) -> dict[str, list[str]]:
    """Find the combinations of the other axes that the largest number of components of `axis` share.

    Returns
    -------
    dict of str to list of str
        By component, its pipelines with those combinations. All lists have the combinations in the same order.
    """
    groups = group_matched_pipelines(pipeline_names, axis)
    group_counts = Counter(frozenset(group) for group in groups)
    largest_set = max(group_counts, key=lambda components: (len(components), group_counts[components]))
    matched_pipelines: dict[str, list[str]] = {}
    for group in groups:
        if set(group) == largest_set:
            for component, pipeline_name in group.items():
                matched_pipelines.setdefault(component, []).append(pipeline_name)
    return matched_pipelines


def _compute_mean_scores(comparison_results: ComparisonResults, pipeline_names: list[str]) -> dict[str, float]:
    if not pipeline_names:
        return {}
    metric = comparison_results.metric
    metric_names = list(dict.fromkeys([metric.name, *comparison_results.folds.task.metrics.displayed_names]))
    means = comparison_results.scored_leaderboard.loc[pipeline_names, metric_names].mean().dropna().to_dict()
    if metric.name not in means:
        return {}

    contributions = [comparison_results.comparison.contributions[name][metric.name] for name in pipeline_names]
    half_width = compute_half_width(ScoreContributions.from_mean(contributions), ALPHA)
    score = means.pop(metric.name)
    min_score, max_score = metric.bounds
    return {
        metric.name: score,
        f"{metric.name}_low": max(score - half_width, min_score),
        f"{metric.name}_high": min(score + half_width, max_score),
        **means,
    }


def _compare_with_recommended(
    recommendation: Recommendation, axis: str, component: str
) -> tuple[Standing, PairedComparison | None]:
    if component == parse_pipeline_name(recommendation.pipeline_name)[axis]:
        return Standing.RECOMMENDED, None
    for pair in recommendation.pairs:
        if pair.axis == axis and component in pair.names:
            return _get_standing(pair, component), pair
    return Standing.NOT_COMPARED, None


def _get_standing(pair: PairedComparison, component: str) -> Standing:
    if pair.outcome is Outcome.EQUIVALENT:
        return Standing.EQUIVALENT
    if pair.outcome is Outcome.INCONCLUSIVE:
        return Standing.INCONCLUSIVE
    if pair.winner == component:
        return Standing.BETTER
    return Standing.WORSE
