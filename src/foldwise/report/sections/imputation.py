"""The imputation error of each imputer."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from foldwise.comparison.differences import PairedComparison
from foldwise.errors import Failure
from foldwise.inspection.imputation_error import MASKED_FRACTION, ImputationScores
from foldwise.report.inputs import DraftInputs
from foldwise.report.page import Page
from foldwise.report.plots.heatmap import plot_heatmap
from foldwise.report.plots.missing_values import plot_score_against_imputation_error
from foldwise.utils.formatting import format_count, join_words

MAX_HEATMAP_COLUMNS = 20
RELATIVE_ERROR_COLUMN = "relative_error"
# The error that gets the darkest color, by column type.
HEATMAP_MAX_ERRORS = {"number": 1.5, "category": 0.8}


def add_imputation_errors(page: Page, inputs: DraftInputs) -> None:
    """Add the imputers' errors on masked values, and their relation to the score, if there are missing values."""
    if not inputs.has_missing_values:
        return
    page.add_subsection("Imputation")
    imputers_by_reason: dict[str, list[str]] = {}
    scores_by_imputer = {}
    for imputer, scores in inputs.imputation_scores.items():
        if isinstance(scores, Failure):
            imputers_by_reason.setdefault(scores.format_reason(), []).append(imputer)
        elif scores is not None and not scores.column_errors.empty:
            scores_by_imputer[imputer] = scores
    for reason, imputers in imputers_by_reason.items():
        page.add_warning(f"The error of {join_words(imputers)} could not be measured: {reason}")

    if scores_by_imputer:
        overview = _build_overview_table(inputs, scores_by_imputer)
        _add_error_against_score(page, inputs, overview)
        _add_overview(page, overview)
        _add_column_errors(page, scores_by_imputer, inputs.dataset.labelled.features.isna().sum())
    elif not imputers_by_reason:
        page.add_text("There is no error to measure: no imputer in the grid imputes a numeric or categorical column.")


def _build_overview_table(inputs: DraftInputs, scores_by_imputer: Mapping[str, ImputationScores]) -> pd.DataFrame:
    leaderboard = inputs.comparison_results.scored_leaderboard
    metric_name = inputs.metric.name
    mean_scores = {
        mean.component: mean.scores.get(metric_name, np.nan) for mean in inputs.marginal_means if mean.axis == "imputer"
    }
    rows = []
    for imputer, scores in scores_by_imputer.items():
        error_by_type = scores.column_errors.groupby("kind")["error"].mean()
        rows.append(
            {
                "imputer": imputer,
                "number_error": error_by_type.get("number", np.nan),
                "category_error": error_by_type.get("category", np.nan),
                "distribution_distance": scores.column_errors["distribution_distance"].mean(),
                "relation_error": scores.correlation_error,
                "seconds": leaderboard.loc[leaderboard["imputer"] == imputer, "impute_seconds"].mean(),
                metric_name: mean_scores.get(imputer, np.nan),
                RELATIVE_ERROR_COLUMN: inputs.imputer_comparison.relative_errors.get(imputer, np.nan),
            }
        )
    return pd.DataFrame(rows)


def _add_error_against_score(page: Page, inputs: DraftInputs, overview: pd.DataFrame) -> None:
    overview = overview.dropna(subset=[RELATIVE_ERROR_COLUMN, inputs.metric.name])
    if len(overview) <= 1:
        return
    errors = overview.set_index("imputer")[RELATIVE_ERROR_COLUMN]
    answer = describe_error_agreement(errors, inputs.comparison_results.comparison.component_pairs)
    page.add_text(f"Does a lower imputation error mean a better score? {answer}")
    page.add_figure(
        "audit_against_score",
        plot_score_against_imputation_error(overview, error_column=RELATIVE_ERROR_COLUMN, metric=inputs.metric),
        caption="One point per imputer. Note the scale of the scores.",
    )


def describe_error_agreement(errors: pd.Series, pairs: Sequence[PairedComparison]) -> str:
    """State whether the significant score differences in `pairs` agree with `errors`, which is indexed by imputer."""
    significant_pairs = [
        pair for pair in pairs if pair.axis == "imputer" and pair.winner and pair.names <= set(errors.index)
    ]
    best_imputer = errors.idxmin()
    if not significant_pairs:
        return (
            f"Inconclusive. {best_imputer} has the lowest error, but none of these imputers scores significantly "
            "better than another."
        )

    outscored_imputers = [pair.get_opponent(best_imputer) for pair in significant_pairs if pair.winner == best_imputer]
    other_imputers = [name for name in errors.index if name not in (best_imputer, *outscored_imputers)]
    if not other_imputers:
        return f"Yes. {best_imputer} has the lowest error, and scores significantly better than all the others."

    agreement_count = sum(errors[list(pair.names)].idxmin() == pair.winner for pair in significant_pairs)
    answer = "In part" if agreement_count else "No"
    return (
        f"{answer}. Where one imputer scores significantly better than another, it also has the lower error in "
        f"{agreement_count} of {format_count(len(significant_pairs), 'pair')}. {best_imputer} has the lowest error, "
        f"and does not score significantly better than {join_words(other_imputers)}."
    )


def _add_overview(page: Page, overview: pd.DataFrame) -> None:
    page.add_text(
        f"Observed values of test rows were masked, {MASKED_FRACTION:.0%} at a time, and each imputer imputed them. "
        "Lower is better throughout. The numeric error is the RMSE in standard deviations, so mean imputation scores "
        "about 1. The categorical error is the proportion of wrong values. The distribution distance is the "
        "Kolmogorov-Smirnov statistic for numeric columns, and the total variation distance for categorical ones. The "
        "correlation error is 0 if the imputed values correlate with other columns as the true values do, and 1 if "
        "they do not correlate at all. The relative error, which the verdict uses, divides each column's error by the "
        "mean's or the mode's, and weights the columns by their missing values."
    )
    page.add_table("audit", overview, caption="Each imputer, averaged over the columns.")


def _add_column_errors(
    page: Page, scores_by_imputer: Mapping[str, ImputationScores], missing_counts: pd.Series
) -> None:
    tables = {imputer: scores.column_errors for imputer, scores in scores_by_imputer.items()}
    column_errors = pd.concat(tables, names=["imputer"]).reset_index("imputer")
    for column_type, max_error in HEATMAP_MAX_ERRORS.items():
        errors = column_errors[column_errors["kind"] == column_type]
        errors = errors.pivot_table(values="error", index="column", columns="imputer", sort=False)
        errors = errors.loc[missing_counts.reindex(errors.index, fill_value=0).nlargest(MAX_HEATMAP_COLUMNS).index]
        if errors.empty:
            continue
        figure = plot_heatmap(
            errors.to_numpy() / max_error,
            np.char.mod("%.2f", errors.to_numpy()),
            row_labels=errors.index,
            column_labels=errors.columns,
            title=f"Error per {column_type} column",
        )
        page.add_figure(
            f"audit_{column_type}_columns",
            figure,
            caption="The columns with the most missing values. Lighter is better.",
        )
    page.write_table("audit_columns", column_errors)
