"""The parts of the headline that summarize the comparison: the effect of each axis, and the simple alternative."""

from collections.abc import Collection, Sequence

from foldwise.comparison.differences import Criterion, Outcome, PairedComparison, ScoreDifference
from foldwise.comparison.findings import FINAL_MODEL
from foldwise.comparison.grid import GridComparison
from foldwise.comparison.outcomes import RelativeOutcome
from foldwise.comparison.results import ComparisonResults
from foldwise.diagnostics.headline import AxisEffect, SimpleAlternative

FIT_DURATION_COLUMNS = ["impute_seconds", "fit_seconds"]


def summarize_effects(comparison: GridComparison, axis_names: Sequence[str]) -> list[AxisEffect]:
    """Return the effect of each of `axis_names` on which any two components were compared."""
    effects = []
    for axis in axis_names:
        pairs = [pair for pair in comparison.component_pairs if pair.axis == axis]
        if pairs:
            effects.append(_summarize_axis(pairs, comparison.ranking_criterion))
    return effects


def find_simple_alternative(
    pair: PairedComparison | None, member_names: Collection[str], comparison_results: ComparisonResults
) -> SimpleAlternative | None:
    """Return the pipeline that `pair` compares with the ensemble of `member_names`, unless the ensemble is better."""
    if pair is None or pair.winner == FINAL_MODEL:
        return None
    pipeline_name = pair.get_opponent(FINAL_MODEL)
    leaderboard = comparison_results.scored_leaderboard
    fit_seconds = leaderboard[FIT_DURATION_COLUMNS].sum(axis=1)
    return SimpleAlternative(
        pipeline_name=pipeline_name,
        ensemble_outcome=RelativeOutcome.WORSE if pair.winner else RelativeOutcome(pair.outcome.value),
        score=leaderboard.loc[pipeline_name, comparison_results.metric.name],
        fit_seconds=fit_seconds[pipeline_name],
        ensemble_fit_seconds=fit_seconds[list(member_names)].sum(),
    )


def _summarize_axis(pairs: Sequence[PairedComparison], ranking_criterion: Criterion) -> AxisEffect:
    """Select the pair with the most conclusive, and then the largest, lead of a component that no other defeats."""
    defeated = {pair.get_opponent(pair.winner) for pair in pairs if pair.winner}

    def rank_pair(pair: PairedComparison) -> tuple[bool, bool, bool, bool, float]:
        difference = _select_difference(pair, ranking_criterion)
        return (
            pair.outcome is Outcome.BETTER,
            difference.leader not in defeated,
            pair.outcome is Outcome.INCONCLUSIVE,
            difference.criterion.name == ranking_criterion.name,
            difference.value,
        )

    pair = max(pairs, key=rank_pair)
    difference = _select_difference(pair, ranking_criterion)
    opponents = [pair.get_opponent(difference.leader) for pair in pairs if difference.leader in pair.names]
    return AxisEffect(
        axis=pair.axis,
        best=difference.leader,
        worst=difference.trailer,
        difference=difference.value,
        low=difference.low,
        high=difference.high,
        metric_title=difference.criterion.title,
        outcome=pair.outcome,
        tied=sorted(set(opponents) - defeated),
    )


def _select_difference(pair: PairedComparison, ranking_criterion: Criterion) -> ScoreDifference:
    """Return the difference by `ranking_criterion`, unless only another criterion establishes the pair's winner."""
    candidates = [item for item in pair.deciding_differences if item.leader == pair.winner] or pair.differences
    return next((item for item in candidates if item.criterion.name == ranking_criterion.name), candidates[0])
