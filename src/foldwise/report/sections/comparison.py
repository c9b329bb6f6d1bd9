"""The effect of each component on the score."""

from collections.abc import Sequence

import pandas as pd

from foldwise.comparison.anova import compute_anova, select_complete_grid
from foldwise.comparison.differences import OUTCOME_LABELS, Outcome, PairedComparison
from foldwise.comparison.findings import describe_margins
from foldwise.comparison.marginal_means import build_marginal_means_table
from foldwise.comparison.recommendation import get_recommendation
from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import AXIS_TITLES
from foldwise.diagnostics.headline import EFFECT_COLUMNS, EFFECTS_CAPTION, AxisEffect
from foldwise.report.blocks import TextStyle
from foldwise.report.inputs import DraftInputs, ReportInputs
from foldwise.report.page import Page
from foldwise.report.plots.comparison import plot_scores_by_model
from foldwise.utils.formatting import format_count, join_words


def start_comparison_section(page: Page, inputs: ReportInputs) -> None:
    """Start the section with the verdict's largest effects and its findings."""
    comparison = inputs.comparison_results.comparison
    effects = inputs.verdict.answer.effects
    page.add_section("Comparison", describe_axes(effects))
    if effects:
        table = pd.DataFrame([effect.format_row() for effect in effects], columns=list(EFFECT_COLUMNS))
        page.add_table("largest_effects", table, caption=f"{EFFECTS_CAPTION}.", raw_headings=True)
    for paragraph in inputs.verdict.findings:
        page.add_text(paragraph)
    page.add_text(describe_margins(comparison), TextStyle.ASIDE)


def describe_axes(effects: Sequence[AxisEffect]) -> str:
    """State on which axes two components differ significantly, and on which none do."""
    sentences = []
    if titles := [AXIS_TITLES[effect.axis] for effect in effects if effect.outcome is Outcome.BETTER]:
        sentences.append(f"The choice of {join_words(titles)} makes a significant difference.")
    if titles := [AXIS_TITLES[effect.axis] for effect in effects if effect.outcome is not Outcome.BETTER]:
        sentences.append(f"No relevant difference is established for the choice of {join_words(titles)}.")
    return " ".join(sentences) or "The grid has no two methods to compare."


def add_component_tests(page: Page, inputs: DraftInputs) -> None:
    """Add the marginal means, the pairwise differences and the ANOVA of the components."""
    results = inputs.comparison_results.shared_results
    comparison = results.comparison
    if not inputs.marginal_means:
        return
    page.add_subsection("Statistical tests")
    page.add_table(
        "levels",
        build_marginal_means_table(inputs.marginal_means),
        caption="Each component's mean score over the matched pipelines: the combinations that all components of its "
        "axis share. The standing is relative to the recommended pipeline's component. It comes from a paired test, so "
        "it can separate components whose intervals overlap.",
        headings={"level": "component"},
    )
    if comparison.component_pairs:
        pairs = [*comparison.component_pairs, *comparison.uncalibrated_pairs]
        page.add_table(
            "effects",
            _build_differences_table(pairs, row_count=len(results.folds.scored_indices)),
            caption="The paired test of every two components of an axis",
            collapsed=True,
            headings={"gain": "difference"},
        )
    _add_anova(page, results)
    recommended_pipeline = get_recommendation(inputs.comparison_results).pipeline_name
    for axis in ("imputer", "resampler"):
        if axis in inputs.relevant_axis_names and len(results.components_by_axis[axis]) > 1:
            page.add_figure(
                f"{axis}_by_model",
                plot_scores_by_model(results, axis=axis, recommended_pipeline=recommended_pipeline),
                caption=f"Each {axis} with each model. Darker is better.",
            )


def _build_differences_table(pairs: Sequence[PairedComparison], *, row_count: int) -> pd.DataFrame:
    """Return one row per pair and criterion. `row_count` is the number of scored rows."""
    rows = []
    for pair in pairs:
        for difference in pair.differences:
            required_rows: int | str = ""
            if difference.outcome == Outcome.INCONCLUSIVE:
                required_rows = PairedComparison([difference]).estimate_required_rows(row_count)
            rows.append(
                {
                    "axis": pair.axis,
                    "ahead": difference.leader,
                    "behind": difference.trailer,
                    "measure": difference.criterion.name,
                    "matched_cells": pair.matched_count,
                    "gain": difference.value,
                    "low": difference.low,
                    "high": difference.high,
                    "outcome": OUTCOME_LABELS[difference.outcome],
                    "rows_needed": required_rows,
                }
            )
    return pd.DataFrame(rows)


def _add_anova(page: Page, results: ComparisonResults) -> None:
    fold_scores = select_complete_grid(results.get_fold_scores())
    anova = compute_anova(fold_scores)
    page.add_subsection("Analysis of variance")
    if anova["share"].any():
        largest = anova.loc[anova["share"].idxmax()]
        page.add_text(f"The term `{largest['term']}` has the largest share of the variance, {largest['share']:.0%}.")
    page.add_table(
        "anova",
        anova,
        caption=f"An ANOVA of the fold scores of a complete grid of {format_count(len(fold_scores), 'pipeline')}. It "
        "has no F-tests, because overlapping training sets would inflate them.",
    )
