"""The table of all pipelines."""

from collections.abc import Mapping

import pandas as pd

from foldwise.comparison.contributions import UNCALIBRATED_SUFFIX
from foldwise.comparison.leaderboard import collect_skip_reasons, describe_skipped_pipelines
from foldwise.comparison.recommendation import get_recommendation
from foldwise.comparison.results import ComparisonResults
from foldwise.model_selection.results import PipelineStatus
from foldwise.report.blocks import TextStyle
from foldwise.report.glossary import PIPELINE_DEFINITION
from foldwise.report.inputs import DraftInputs, ReportInputs
from foldwise.report.page import Page
from foldwise.report.plots.comparison import plot_score_against_time
from foldwise.report.sections.pipeline_panels import build_panels
from foldwise.utils.formatting import format_count

UNRANKED_LABELS = {PipelineStatus.STOPPED.value: "(stopped by racing)", PipelineStatus.FAILED.value: "(it failed)"}
RECOMMENDED_BADGE = "recommended"


def start_leaderboard_section(page: Page, inputs: ReportInputs) -> None:
    """Start the section with the number of contenders, and the reason for the recommended pipeline."""
    page.add_section("Leaderboard", _describe_leaderboard(inputs))
    page.add_text(
        f"{PIPELINE_DEFINITION} It may be best if no other is significantly better. The row marked "
        f"“{RECOMMENDED_BADGE}” is the simplest good pipeline, for when you cannot deploy an ensemble."
    )
    page.add_text(inputs.verdict.recommendation)


def _describe_leaderboard(inputs: ReportInputs) -> str:
    results = inputs.comparison_results
    comparison = results.comparison
    scored_count = len(results.shared_results.scored_leaderboard)
    if scored_count == 1:
        return "Only one pipeline was scored, and it is the final model."
    first_name, *other_names = inputs.model_summary.pipeline_weights
    model = f"a weighted average of {len(other_names) + 1} pipelines" if other_names else f"`{first_name}`"
    text = f"{len(comparison.contenders)} of {scored_count} pipelines may be best, and the final model is {model}."
    if comparison.stopped_names:
        text += f" Racing stopped {len(comparison.stopped_names)} early."
    if left_out_count := sum(result.is_over_budget for result in results.pipeline_results.values()):
        text += f" `time_budget` left out another {left_out_count}."
    return text


def add_ranking(page: Page, inputs: DraftInputs) -> None:
    """Add the ranking of the pipelines, and their scores against their run times."""
    results = inputs.comparison_results
    page.add_text(
        "Click a heading to sort. Click a row to open its pipeline, or several to compare them side by side.",
        TextStyle.SCREEN_ONLY,
    )
    page.add_pipeline_table(
        "leaderboard",
        _build_ranking_table(results, inputs.selection.ensemble.weights),
        caption="The pipelines, ranked by score. Each one's predictions were first calibrated for the metric, for "
        "example by moving a threshold. The uncalibrated score uses the raw predictions.",
        panels=build_panels(inputs),
        badges={get_recommendation(results).pipeline_name: RECOMMENDED_BADGE},
    )
    if len(results.shared_results.scored_leaderboard) > 1:
        page.add_figure(
            "score_against_time",
            plot_score_against_time(results.shared_results),
            caption="Score against time: one point per pipeline.",
        )


def add_unscored_pipelines(page: Page, inputs: ReportInputs) -> None:
    """Add the reasons of the failed and the skipped pipelines, if there are any."""
    results = inputs.comparison_results
    leaderboard = results.leaderboard
    failure_reasons = leaderboard.loc[leaderboard["status"] == PipelineStatus.FAILED, "reason"]
    skip_reasons = collect_skip_reasons(inputs.provenance.skipped_pipelines, list(results.pipeline_results.values()))
    rows = [(name, PipelineStatus.FAILED.value, reason) for name, reason in failure_reasons.items()]
    rows += [(name, PipelineStatus.SKIPPED.value, reason) for name, reason in skip_reasons.items()]
    if not rows:
        return
    page.add_subsection("Pipelines without a score")
    if len(failure_reasons):
        page.add_text(f"{format_count(len(failure_reasons), 'pipeline')} failed.")
    for sentence in describe_skipped_pipelines(skip_reasons):
        page.add_text(sentence)
    table = pd.DataFrame(rows, columns=["cell", "status", "reason"])
    page.add_table("cells_without_score", table, caption="Each failed or skipped pipeline", collapsed=True)


def _build_ranking_table(results: ComparisonResults, ensemble_weights: Mapping[str, float]) -> pd.DataFrame:
    leaderboard = results.leaderboard
    # The scores of a stopped pipeline are from other rows, so they must not be sorted among the others.
    scores = results.scored_leaderboard.reindex(leaderboard.index)
    metric = results.metric
    signed_scores = metric.sign * scores[metric.name]
    ranks = signed_scores.rank(method="min", ascending=False).astype("Int64")
    table = pd.DataFrame({"rank": ranks, "cell": leaderboard.index})
    table[metric.name] = scores[metric.name]
    table["behind_the_top"] = signed_scores.max() - signed_scores
    other_metrics = results.folds.task.metrics.displayed_names
    copied_columns = [metric.name + UNCALIBRATED_SUFFIX, f"{metric.name}_sd", *other_metrics]
    table["contender"] = leaderboard["contender"]
    table["ensemble_weight"] = pd.Series(ensemble_weights, dtype=float)
    table[copied_columns] = scores[copied_columns]
    table["seconds"] = scores["seconds"]

    criterion_titles = {criterion.name: criterion.title for criterion in results.comparison.criteria}
    defeats = leaderboard["beaten_by"] + ", in " + leaderboard["beaten_in"].replace(criterion_titles)
    defeats = defeats.where(leaderboard["beaten_by"] != "", "")
    table["beaten_by"] = leaderboard["status"].map(UNRANKED_LABELS).fillna(defeats)
    return table
