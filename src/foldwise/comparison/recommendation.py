"""Choice of the single pipeline to recommend, and of the components to avoid."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from foldwise.comparison.differences import PairedComparison
from foldwise.comparison.grid import GridComparison
from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import parse_pipeline_name


@dataclass
class Recommendation:
    """The recommended pipeline and the basis for it.

    Attributes
    ----------
    pipeline_name : str
        The recommended pipeline.
    leader : str
        The contender with the best score by `GridComparison.ranking_criterion`.
    simplest : str
        The contender with the lowest complexity.
    pairs : list of PairedComparison
        The comparisons of the recommended pipeline's components with each alternative.
    components_to_avoid : dict of str to list of str
        By axis, the components that are significantly worse than the recommended one and are part of no contender.
    """

    pipeline_name: str
    leader: str
    simplest: str
    pairs: list[PairedComparison]
    components_to_avoid: dict[str, list[str]]

    def select_axes(self, axis_names: Collection[str]) -> Self:
        """Return a copy that compares only the components of `axis_names`."""
        return replace(
            self,
            pairs=[pair for pair in self.pairs if pair.axis in axis_names],
            components_to_avoid={axis: names for axis, names in self.components_to_avoid.items() if axis in axis_names},
        )


def get_recommendation(comparison_results: ComparisonResults) -> Recommendation:
    """Recommend a pipeline, using the complexities of the pipelines' specs."""
    complexities = {name: result.spec.complexity for name, result in comparison_results.pipeline_results.items()}
    return recommend_pipeline(comparison_results.comparison, complexities)


def recommend_pipeline(comparison: GridComparison, complexities: Mapping[str, int]) -> Recommendation:
    """Recommend the simplest contender that scores within the margins of the leader.

    Parameters
    ----------
    comparison : GridComparison
        The outcome of the paired tests.
    complexities : mapping of str to int
        The complexity of each pipeline, by name. Lower is simpler.
    """

    def get_ranking_score(pipeline_name: str) -> float:
        return comparison.get_signed_score(pipeline_name, comparison.ranking_criterion)

    def rank_by_simplicity(pipeline_name: str) -> tuple[int, float]:
        return -complexities[pipeline_name], get_ranking_score(pipeline_name)

    contenders = comparison.contenders
    leader = max(contenders, key=get_ranking_score)
    candidates = [
        name
        for name in contenders
        if _is_within_margins(name, leader, comparison) and not _has_inferior_component(name, comparison)
    ]
    recommended = max(candidates, key=rank_by_simplicity, default=leader)
    components = parse_pipeline_name(recommended)
    pairs = [pair for pair in comparison.component_pairs if components[pair.axis] in pair.names]
    return Recommendation(
        pipeline_name=recommended,
        leader=leader,
        simplest=max(contenders, key=rank_by_simplicity),
        pairs=pairs,
        components_to_avoid=_find_components_to_avoid(components, pairs, contenders),
    )


def _is_within_margins(pipeline_name: str, leader: str, comparison: GridComparison) -> bool:
    return all(
        comparison.get_signed_score(leader, criterion) - comparison.get_signed_score(pipeline_name, criterion)
        <= criterion.margin
        for criterion in comparison.criteria
    )


def _has_inferior_component(pipeline_name: str, comparison: GridComparison) -> bool:
    """Return whether one of the pipeline's components is worse than another, on average over matched pipelines."""
    components = parse_pipeline_name(pipeline_name)
    return any(
        components[pair.axis] == pair.get_opponent(pair.winner) for pair in comparison.component_pairs if pair.winner
    )


def _find_components_to_avoid(
    recommended_components: Mapping[str, str], pairs: Sequence[PairedComparison], contenders: Sequence[str]
) -> dict[str, list[str]]:
    components_to_avoid: dict[str, list[str]] = {}
    for pair in pairs:
        component = recommended_components[pair.axis]
        alternative = pair.get_opponent(component)
        is_in_contender = any(parse_pipeline_name(name)[pair.axis] == alternative for name in contenders)
        if pair.winner == component and not is_in_contender:
            components_to_avoid.setdefault(pair.axis, []).append(alternative)
    return components_to_avoid
