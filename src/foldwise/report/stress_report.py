"""The report of the target `stress`: robustness to more missing values and to the loss of a column."""

from pathlib import Path

import pandas as pd

from foldwise.errors import Failure
from foldwise.metrics.base import Metric
from foldwise.report.page import Page
from foldwise.report.plots.missing_values import plot_score_against_missing_rate

MECHANISM_TITLES = {
    "mcar": "MCAR: completely at random",
    "mar": "MAR: depending on other columns",
    "mnar": "MNAR: depending on the value itself",
}


def write_stress_report(
    *,
    scores: pd.DataFrame,
    unmasked_leaderboard: pd.DataFrame,
    column_losses: pd.DataFrame | Failure,
    metric: Metric,
    path: Path,
    assets_directory: Path,
    is_generated: bool,
) -> None:
    """Write the report of the stress tests.

    Parameters
    ----------
    scores : DataFrame
        The scores with masked values, in the columns `mechanism`, `share`, `imputer`, the metric's name, `low`, `high`
        and `reason`.
    unmasked_leaderboard : DataFrame
        The leaderboard rows of the pipelines that represent the imputers, which hold the scores without masking.
    column_losses : DataFrame or Failure
        The result of `score_column_loss`.
    metric : Metric
        The metric of all scores.
    path : Path
        The HTML file to write.
    assets_directory : Path
        The directory for a CSV file of each table and an SVG file of each figure.
    is_generated : bool
        Whether the data is synthetic.
    """
    page = Page(assets_directory, is_generated=is_generated, metrics=[metric])
    _add_masking_section(page, scores, unmasked_leaderboard, metric)
    _add_column_loss_section(page, column_losses, metric)
    page.write_html(path, title="Stress test: robustness to missing data")


def _add_masking_section(page: Page, scores: pd.DataFrame, unmasked_leaderboard: pd.DataFrame, metric: Metric) -> None:
    page.add_section("More missing values")
    pipeline_names = ", ".join(unmasked_leaderboard.index)
    page.add_text(
        "Observed values were masked in both training and test rows, after the deterministic imputation rules, and "
        f"every step was refitted. The imputers were tested in these pipelines: {pipeline_names}."
    )
    unmasked_scores = dict(zip(unmasked_leaderboard["imputer"], unmasked_leaderboard[metric.name], strict=True))
    for mechanism, title in MECHANISM_TITLES.items():
        figure = plot_score_against_missing_rate(
            scores, mechanism=mechanism, unmasked_scores=unmasked_scores, metric=metric, title=title
        )
        page.add_figure(f"more_gaps_{mechanism}", figure, caption="Each imputer's score, with its 95% interval.")
    page.add_table("more_gaps", scores, caption="The plotted scores", collapsed=True)


def _add_column_loss_section(page: Page, column_losses: pd.DataFrame | Failure, metric: Metric) -> None:
    page.add_section("Loss of a column")
    if isinstance(column_losses, Failure):
        page.add_warning(f"The effect of losing a column could not be measured: {column_losses.format_reason()}")
        return
    page.add_table(
        "lost_columns",
        column_losses,
        caption=f"The final model's out-of-fold {metric.title} when one of its most important columns is entirely "
        "missing, and the loss relative to the original rows, with its 95% interval. Nothing is refitted, and no "
        "imputation rule restores the column.",
    )
