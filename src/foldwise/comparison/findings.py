"""Sentences that state the outcome of the comparison."""

from collections.abc import Collection, Mapping, Sequence

from foldwise.comparison.differences import Outcome, PairedComparison
from foldwise.comparison.grid import GridComparison
from foldwise.comparison.paired_tests import ALPHA
from foldwise.comparison.recommendation import Recommendation
from foldwise.config.axes import AXIS_NAMES, AXIS_TITLES, is_implicit_component, parse_pipeline_name
from foldwise.utils.formatting import format_number, join_words

FINAL_MODEL = "the final model"  # its name as one side of a PairedComparison
NO_RESAMPLING = "none"


def format_recommendation(recommendation: Recommendation, axis_names: Collection[str] = AXIS_NAMES) -> str:
    """Return the sentence that names the recommended pipeline's components on `axis_names`."""
    components = [
        f"{AXIS_TITLES[axis]} {component}"
        for axis, component in parse_pipeline_name(recommendation.pipeline_name).items()
        if axis in axis_names and not is_implicit_component(axis, component)
    ]
    return f"The simplest good pipeline has {join_words(components)}."


def format_recommendation_reason(recommendation: Recommendation, comparison: GridComparison) -> str:
    """Return the sentences that follow `format_recommendation`: the reason, and the components that are worse."""
    reason = _explain_recommendation(recommendation, comparison)
    if not recommendation.components_to_avoid:
        return reason
    phrases = [_format_components(axis, components) for axis, components in recommendation.components_to_avoid.items()]
    return f"{reason} Worse on average, and part of no contender: {'; '.join(phrases)}."


def describe_components(recommendation: Recommendation, row_count: int, *, is_raced: bool = False) -> list[str]:
    """Return one paragraph per axis that compares the recommended component with its alternatives.

    `row_count` is the number of rows that they are compared on. If `is_raced`, further rows exist.
    """
    paragraphs = []
    for axis, component in parse_pipeline_name(recommendation.pipeline_name).items():
        pairs = [pair for pair in recommendation.pairs if pair.axis == axis]
        if pairs:
            sentences = _describe_alternatives(component, pairs, row_count, is_raced=is_raced)
            paragraphs.append(f"{AXIS_TITLES[axis].capitalize()}s: {' '.join(sentences)}")
    return paragraphs


def describe_racing(comparison: GridComparison) -> list[str]:
    """Return a note on the stopped pipelines, or nothing if there are none."""
    shared_rows = comparison.shared_rows
    if shared_rows is None:
        return []
    return [
        f"Racing stopped {len(comparison.stopped_names):,} of the {len(shared_rows.scores):,} scored pipelines early, "
        "and only the others are ranked. Imputers, resamplers and models are compared on the "
        f"{len(shared_rows.folds.scored_indices):,} rows that all pipelines share. "
        "`racing: false` fits the remaining folds."
    ]


def describe_resampling(comparison: GridComparison) -> list[str]:
    """Return a sentence on the resamplers that help only before decision tuning, or nothing if there are none."""
    helpful_before = _find_helpful_resamplers(comparison.uncalibrated_pairs)
    helpful_after = _find_helpful_resamplers(comparison.component_pairs)
    clauses = [
        f"{resampler} wins {_format_advantage(pair)}"
        for resampler, pair in helpful_before.items()
        if resampler not in helpful_after
    ]
    if not clauses:
        return []
    return [
        f"Resampling helps only before the decisions are tuned: {join_words(clauses)}, and no advantage is "
        "established after tuning."
    ]


def describe_ensemble(pairs_by_role: Mapping[str, PairedComparison], row_count: int) -> list[str]:
    """Return one sentence per distinct outcome of comparing the ensemble with single pipelines.

    Parameters
    ----------
    pairs_by_role : mapping of str to PairedComparison
        `FINAL_MODEL` against a pipeline, by that pipeline's role, such as "the simplest contender". Of several pairs
        with one outcome, the first is described.
    row_count : int
        The number of scored rows.
    """
    sentences: dict[tuple[Outcome, bool], str] = {}
    for role, pair in pairs_by_role.items():
        is_ensemble_better = pair.winner == FINAL_MODEL
        sentences.setdefault((pair.outcome, is_ensemble_better), _describe_ensemble_pair(pair, role, row_count))
    return list(sentences.values())


def describe_margins(comparison: GridComparison) -> str:
    """Return the definition of practical equivalence and the family-wise error rate."""
    margins = [f"{format_number(criterion.margin)} in {criterion.title}" for criterion in comparison.criteria]
    sentences = [
        "Practically equivalent means that the confidence interval limits the difference to less than "
        f"{join_words(margins)}.",
        f"The risk that any pipeline or component is wrongly declared worse is at most {ALPHA:.0%}.",
    ]
    primary_title = comparison.criteria[0].title
    sentences.extend(
        f"The {criterion.title} gives extreme rows less weight than {primary_title} does, so it decides only where "
        f"{primary_title} favors the same side."
        for criterion in comparison.criteria
        if criterion.requires_agreement
    )
    return " ".join(sentences)


def _explain_recommendation(recommendation: Recommendation, comparison: GridComparison) -> str:
    pipeline_count = len(comparison.contributions)
    contender_count = len(comparison.contenders)
    noun = "pipelines that remain after racing" if comparison.stopped_names else "pipelines"
    if contender_count == 1 and comparison.stopped_names:
        return (
            "It is the only contender: every other pipeline was stopped by racing or is significantly worse than one."
        )
    if pipeline_count == 1:
        return "It is the only pipeline with a score, so there is nothing to compare."
    if contender_count == 1 and pipeline_count == 2:
        return "It is the only contender: the other pipeline is significantly worse."
    if contender_count == 1:
        return "It is the only contender: every other pipeline is significantly worse than at least one."

    if contender_count < pipeline_count:
        contenders = f"{contender_count} of the {pipeline_count} {noun} may be best."
    elif pipeline_count == 2:
        contenders = f"Either of the two {noun} may be best."
    else:
        contenders = f"Any of the {pipeline_count} {noun} may be best."
    metric_title = comparison.ranking_criterion.title
    if recommendation.pipeline_name == recommendation.leader:
        ranking = f"the better {metric_title}" if contender_count == 2 else f"the best {metric_title} among them"
        return f"{contenders} This one has {ranking}."
    return (
        f"{contenders} This is a simpler one that scores within the margin of {recommendation.leader}, which has the "
        f"best {metric_title}."
    )


def _describe_alternatives(
    component: str, pairs: Sequence[PairedComparison], row_count: int, *, is_raced: bool
) -> list[str]:
    sentences = []
    equivalent = []
    inconclusive = []
    required_row_counts = []
    for pair in pairs:
        alternative = pair.get_opponent(component)
        if pair.winner == component:
            sentences.append(f"{alternative} is worse than {component}, {_format_advantage(pair)}.")
        elif pair.winner == alternative:
            sentences.append(f"{alternative} is on average better than {component}, {_format_advantage(pair)}.")
        elif pair.outcome is Outcome.EQUIVALENT:
            equivalent.append(alternative)
        else:
            inconclusive.append(alternative)
            required_row_counts.append(pair.estimate_required_rows(row_count))

    if equivalent:
        verb = "is" if len(equivalent) == 1 else "are"
        sentences.append(f"{join_words(equivalent)} {verb} practically equivalent to {component}.")
    if not inconclusive:
        return sentences
    sides = f"{join_words(inconclusive)} with {component}"
    if is_raced:
        return [*sentences, f"The comparison of {sides} is inconclusive on the {row_count:,} shared rows."]
    return [*sentences, _describe_inconclusive(sides, max(required_row_counts))]


def _describe_ensemble_pair(pair: PairedComparison, role: str, row_count: int) -> str:
    pipeline_name = pair.get_opponent(FINAL_MODEL)
    if pair.winner == FINAL_MODEL:
        return f"The ensemble is significantly better than {role}, {pipeline_name}, {_format_advantage(pair)}."
    if pair.winner:
        return f"The ensemble is significantly worse than {role}, {pipeline_name}, {_format_advantage(pair)}."
    if pair.outcome is Outcome.EQUIVALENT:
        return f"The ensemble is practically equivalent to {role}, {pipeline_name}."
    return _describe_inconclusive(f"the ensemble with {role}, {pipeline_name},", pair.estimate_required_rows(row_count))


def _describe_inconclusive(sides: str, required_row_count: int) -> str:
    """Describe an inconclusive comparison of `sides`, a phrase such as "knn with mean"."""
    return (
        f"The comparison of {sides} is inconclusive; about {required_row_count:,} rows would be needed to resolve it."
    )


def _find_helpful_resamplers(pairs: Sequence[PairedComparison]) -> dict[str, PairedComparison]:
    """Return the resamplers that are significantly better than no resampling, each with that comparison."""
    pairs_with_none = [pair for pair in pairs if pair.axis == "resampler" and NO_RESAMPLING in pair.names]
    return {pair.winner: pair for pair in pairs_with_none if pair.winner and pair.winner != NO_RESAMPLING}


def _format_advantage(pair: PairedComparison) -> str:
    """Format the winner's advantage, as "by 0.084 in log loss", with any criterion that favors the other side."""
    advantages = []
    exceptions = []
    for difference in pair.differences:
        if not difference.is_significant:
            continue
        if difference.leader == pair.winner:
            advantages.append(f"{format_number(difference.value)} in {difference.criterion.title}")
        else:
            exceptions.append(f", though not in {difference.criterion.title}")
    return f"by {join_words(advantages)}{''.join(exceptions)}"


def _format_components(axis: str, components: Sequence[str]) -> str:
    """Format components with their axis, as "the imputers knn and mean"."""
    noun = AXIS_TITLES[axis] if len(components) == 1 else f"{AXIS_TITLES[axis]}s"
    return f"the {noun} {join_words(components)}"
