"""Construction of the verdict from the comparison, the final model and the checks of its score."""

from collections.abc import Mapping, Sequence

import pandas as pd

from foldwise.comparison.contributions import ScoreContributions
from foldwise.comparison.differences import Criterion, Outcome, PairedComparison
from foldwise.comparison.findings import (
    FINAL_MODEL,
    describe_components,
    describe_ensemble,
    describe_margins,
    describe_racing,
    describe_resampling,
    format_recommendation,
    format_recommendation_reason,
)
from foldwise.comparison.grid import GridComparison
from foldwise.comparison.paired_tests import ALPHA, compare_pair
from foldwise.comparison.recommendation import Recommendation, get_recommendation
from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import AXIS_NAMES
from foldwise.data.grouping import ValidationPlan
from foldwise.data.scheme import Scheme
from foldwise.diagnostics.checks import check_leakage, describe_schemes
from foldwise.diagnostics.estimates import LeakageFreeEstimate
from foldwise.diagnostics.headline import Headline
from foldwise.diagnostics.headline_builder import find_simple_alternative, summarize_effects
from foldwise.diagnostics.imputer_findings import compare_imputers
from foldwise.diagnostics.left_out import describe_left_out_pipelines
from foldwise.diagnostics.model_description import (
    check_operating_point,
    describe_constraints,
    describe_contents,
    describe_final_model,
    describe_intervals,
    describe_stored_rows,
    describe_threshold,
)
from foldwise.diagnostics.verdict import (
    ComponentPairOutcome,
    OtherScores,
    PairOutcome,
    SignificantDifference,
    Validation,
    Verdict,
)
from foldwise.diagnostics.weighting import check_weighting
from foldwise.ensemble.selector import EnsembleSelection
from foldwise.ensemble.summary import ModelSummary
from foldwise.errors import Failure
from foldwise.inspection.imputation_error import ImputationScores
from foldwise.metrics.estimate import Estimate
from foldwise.model_selection.folds import Folds

BASELINE = "the baseline"  # its name as one side of a comparison
NO_SIGNAL_NOTE = (
    "The final model is not significantly better than the baseline: these columns may not predict the target."
)
RECOMMENDED_ROLE = "the simplest good pipeline"


def build_verdict(
    comparison_results: ComparisonResults,
    selection: EnsembleSelection,
    model_summary: ModelSummary,
    *,
    data_warnings: Sequence[str],
    leakage_free_estimate: LeakageFreeEstimate | Failure | None,
    validation_plan: ValidationPlan,
    alternative_estimates: Mapping[Scheme, Estimate] | Failure,
    imputation_scores: Mapping[str, ImputationScores | Failure | None],
    missing_counts: pd.Series,
) -> Verdict:
    """State what to use, the score to expect, and how certain both are.

    Parameters
    ----------
    comparison_results : ComparisonResults
        The compared pipelines.
    selection : EnsembleSelection
        The selected ensemble, with its nested predictions.
    model_summary : ModelSummary
        The record of the final model.
    data_warnings : sequence of str
        The warnings of the data summary.
    leakage_free_estimate : LeakageFreeEstimate, Failure or None
        The result of `score_without_leakage`, or the failure of its job.
    validation_plan : ValidationPlan
        The validation scheme of the dataset.
    alternative_estimates : mapping of Scheme to Estimate, or Failure
        The result of `score_alternative_schemes`, or the failure of its job.
    imputation_scores, missing_counts
        See `compare_imputers`.
    """
    comparison = comparison_results.comparison
    folds = comparison_results.folds
    metric = comparison_results.metric
    row_count = len(folds.scored_indices)
    shared_row_count = len(comparison_results.shared_results.folds.scored_indices)
    has_missing_values = bool(missing_counts.any())
    axis_names = [axis for axis in AXIS_NAMES if has_missing_values or axis != "imputer"]
    recommendation = get_recommendation(comparison_results).select_axes(axis_names)
    ensemble_pairs = _compare_with_single_pipelines(selection, recommendation, comparison)

    leakage = check_leakage(leakage_free_estimate, model_summary.estimate, metric)
    schemes = describe_schemes(validation_plan, alternative_estimates, metric)
    is_better_than_baseline = _is_better_than_baseline(selection, folds)
    weighting = check_weighting(model_summary.weight_column, folds.get_weights(folds.scored_indices))
    warnings = [
        *data_warnings,
        *weighting.warnings,
        *leakage.warnings,
        *schemes.warnings,
        *check_operating_point(model_summary, metric),
        *describe_left_out_pipelines(comparison_results.pipeline_results.values()),
    ]
    notes = [
        *schemes.notes,
        *leakage.notes,
        *([] if is_better_than_baseline else [NO_SIGNAL_NOTE]),
        *describe_racing(comparison),
        *_collect_model_notes(model_summary, folds),
    ]
    imputer_findings = compare_imputers(comparison, imputation_scores, missing_counts)
    score_findings = [
        *describe_components(recommendation, shared_row_count, is_raced=bool(comparison.stopped_names)),
        *describe_resampling(comparison),
        *describe_ensemble(ensemble_pairs, row_count),
    ]
    findings = [*score_findings, imputer_findings.comparison.summary]
    reason = format_recommendation_reason(recommendation, comparison)
    recommendation_text = f"{format_recommendation(recommendation, axis_names)} {reason}"
    details = [recommendation_text, *findings]
    if score_findings:
        details.append(describe_margins(comparison))
    details += describe_final_model(model_summary, comparison_results)
    details += notes
    scheme = validation_plan.grouping.scheme
    scores_by_scheme = {scheme: model_summary.estimate, **(_discard_failure(alternative_estimates) or {})}
    member_names = list(model_summary.pipeline_weights)
    answer = Headline(
        pipeline_names=member_names,
        metric_title=metric.title,
        estimate=model_summary.estimate,
        holdout=model_summary.holdout,
        baseline=model_summary.baseline,
        is_better_than_baseline=is_better_than_baseline,
        folds=folds.describe(),
        qualifications=[*weighting.headline, *schemes.headline, *leakage.headline],
        warnings=warnings,
        caveats=leakage.notes,
        effects=summarize_effects(comparison, axis_names),
        has_missing_values=has_missing_values,
        alternative=find_simple_alternative(ensemble_pairs.get(RECOMMENDED_ROLE), member_names, comparison_results),
    )

    return Verdict(
        answer=answer,
        recommended=recommendation.pipeline_name,
        contenders=comparison.contenders,
        avoid=recommendation.components_to_avoid,
        best_predicting_imputer=imputer_findings.best_predicting,
        best_restoring_imputer=imputer_findings.best_restoring,
        imputers=imputer_findings.comparison,
        differences=_list_significant_differences(comparison.component_pairs),
        pairs=[_summarize_component_pair(pair, shared_row_count) for pair in comparison.component_pairs],
        ensemble=[_summarize_pair(pair, row_count) for pair in ensemble_pairs.values()],
        margins={criterion.name: criterion.margin for criterion in comparison.criteria},
        warnings=warnings,
        notes=notes,
        validation=Validation(scheme=scheme, reason=validation_plan.reason, scores=scores_by_scheme),
        other_scores=OtherScores(without=_discard_failure(leakage_free_estimate)),
        headline=" ".join(answer.describe_model()),
        recommendation=recommendation_text,
        findings=findings,
        details=details,
        is_generated=model_summary.is_generated,
    )


def _compare_with_single_pipelines(
    selection: EnsembleSelection, recommendation: Recommendation, comparison: GridComparison
) -> dict[str, PairedComparison]:
    """Compare an ensemble of several pipelines with the simplest contender and the recommended pipeline, by role."""
    if len(selection.ensemble.weights) == 1:
        return {}
    # If one pipeline has both roles, the second replaces the first.
    roles = {
        recommendation.simplest: "the simplest contender",
        recommendation.pipeline_name: RECOMMENDED_ROLE,
    }
    pairs = {}
    for pipeline_name, role in roles.items():
        sides = {FINAL_MODEL: selection.contributions, pipeline_name: comparison.contributions[pipeline_name]}
        pairs[role] = PairedComparison(compare_pair(sides, comparison.criteria, ALPHA / len(roles)))
    return pairs


def _is_better_than_baseline(selection: EnsembleSelection, folds: Folds) -> bool:
    """Return whether the final model is significantly better than the baseline by any signal metric."""
    y = folds.y[folds.scored_indices]
    sample_weight = folds.get_weights(folds.scored_indices)
    baseline_contributions = {}
    criteria = []
    for metric in folds.task.metrics.signal_metrics:
        # The predictions are constant, so their order does not matter.
        predictions = [folds.task.scorer.predict_baseline(y, metric, sample_weight)] * len(folds.repeats)
        baseline_contributions[metric.name] = ScoreContributions.from_predictions(metric, predictions, folds)
        criteria.append(Criterion(metric.name, metric.title, margin=0))

    sides = {BASELINE: baseline_contributions, FINAL_MODEL: selection.contributions}
    differences = compare_pair(sides, criteria, 2 * ALPHA)  # the test is one-sided
    return any(difference.is_significant and difference.leader == FINAL_MODEL for difference in differences)


def _collect_model_notes(summary: ModelSummary, folds: Folds) -> list[str]:
    return [
        *folds.describe_unused_splits(),
        *describe_intervals(summary),
        *describe_threshold(summary, folds.task.target.positive_class),
        *describe_constraints(summary, folds.task.target.positive_class),
        describe_contents(summary),
        *describe_stored_rows(summary),
    ]


def _list_significant_differences(pairs: Sequence[PairedComparison]) -> list[SignificantDifference]:
    records: list[SignificantDifference] = []
    for pair in pairs:
        records.extend(
            SignificantDifference(
                axis=pair.axis,
                better=difference.leader,
                worse=difference.trailer,
                metric=difference.criterion.name,
                difference=difference.value,
                low=difference.low,
                high=difference.high,
            )
            for difference in pair.differences
            if difference.is_significant
        )
    return records


def _summarize_pair(pair: PairedComparison, row_count: int) -> PairOutcome:
    required_row_count = None
    if pair.outcome is Outcome.INCONCLUSIVE:
        required_row_count = pair.estimate_required_rows(row_count)
    return PairOutcome(
        between=sorted(pair.names), outcome=pair.outcome, better=pair.winner, required_row_count=required_row_count
    )


def _summarize_component_pair(pair: PairedComparison, row_count: int) -> ComponentPairOutcome:
    return ComponentPairOutcome(axis=pair.axis, **_summarize_pair(pair, row_count).to_dict())


def _discard_failure[T](result: T | Failure) -> T | None:
    return None if isinstance(result, Failure) else result
