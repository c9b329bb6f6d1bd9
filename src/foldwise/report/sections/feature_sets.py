"""The columns that the feature sets selected or constructed, and the odds ratios of the logistic models."""

import pandas as pd

from foldwise.comparison.findings import NO_RESAMPLING
from foldwise.comparison.results import ComparisonResults
from foldwise.model_selection.results import PipelineResult
from foldwise.report.inputs import DraftInputs
from foldwise.report.page import Page
from foldwise.tasks.task import Task


def add_feature_sets(page: Page, inputs: DraftInputs) -> None:
    """Add the selection frequencies and the odds ratios, if there are any."""
    selected_columns = _build_selection_table(inputs.comparison_results)
    linear_results = _select_linear_results(inputs.comparison_results)
    if selected_columns.empty and not linear_results:
        return
    page.add_subsection("Selected columns and coefficients")
    if len(inputs.folds.fit_splits) == 1:
        page.add_text("These are from one fold, so they do not show how stable the columns and coefficients are.")
    if not selected_columns.empty:
        page.add_table(
            "chosen_columns",
            selected_columns,
            caption="The columns that each feature set selected or constructed. It is refitted in each fold, so rely "
            "on the columns that occur in all folds.",
        )
    for feature_set, result in linear_results.items():
        _add_odds_ratios(page, result, feature_set=feature_set, task=inputs.task)


def _get_first_result_by_feature_set(
    results: ComparisonResults, leaderboard: pd.DataFrame
) -> dict[str, PipelineResult]:
    feature_sets = leaderboard["feature_set"].drop_duplicates()
    return {feature_set: results.pipeline_results[name] for name, feature_set in feature_sets.items()}


def _build_selection_table(results: ComparisonResults) -> pd.DataFrame:
    """Return how often each column was selected, in the best pipeline of each feature set."""
    rows = []
    for feature_set, result in _get_first_result_by_feature_set(results, results.leaderboard).items():
        rows += [(feature_set, column, frequency) for column, frequency in result.column_frequencies.items()]
    return pd.DataFrame(rows, columns=["feature_set", "column", "share_of_folds"])


def _select_linear_results(results: ComparisonResults) -> dict[str, PipelineResult]:
    """Return each feature set's best pipeline with odds ratios.

    Resampling shifts the intercept, so a pipeline without it is preferred.
    """
    leaderboard = results.leaderboard
    has_odds_ratios = [bool(results.pipeline_results[name].odds_ratios) for name in leaderboard.index]
    candidates = leaderboard[has_odds_ratios].sort_values(
        "resampler", key=lambda names: names != NO_RESAMPLING, kind="stable"
    )
    return _get_first_result_by_feature_set(results, candidates)


def _add_odds_ratios(page: Page, result: PipelineResult, *, feature_set: str, task: Task) -> None:
    title = f"The odds ratios of {result.pipeline_name}"
    is_binary = task.target.n_outputs == 2
    if not is_binary:
        title += f" against {task.target.output_names[task.target.focus_index]}"
    page.add_table(
        f"model_odds_ratios_{feature_set}",
        pd.DataFrame(result.odds_ratios),
        caption=f"{title}: per unit of a numeric column, and for a category against the column's first. Lowest and "
        "highest are over the folds. Regularization shrinks them all towards 1.",
        collapsed=True,
    )
