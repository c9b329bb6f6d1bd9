"""Plots of missing values and of their effect on the score."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from foldwise.data.summary import ColumnSummary
from foldwise.metrics.base import Metric
from foldwise.report.glossary import get_heading
from foldwise.report.plots.figures import create_figure
from foldwise.report.plots.style import BLUE, get_line_style, get_marker_style, truncate_label

MAX_PLOTTED_COLUMNS = 50


def plot_missing_rates(columns: Sequence[ColumnSummary], *, row_count: int) -> Figure:
    """Plot the highest missing rates, before and after the deterministic imputation rules."""
    columns = sorted(columns, key=lambda column: -column.missing_count)[:MAX_PLOTTED_COLUMNS]
    initial_counts = np.array([column.missing_count for column in columns])
    remaining_counts = np.array([column.missing_count_after_rules for column in columns])
    positions = range(len(columns))
    figure = create_figure(5, 1.1 + 0.18 * len(columns))
    axes = figure.subplots()
    if (initial_counts > remaining_counts).any():
        axes.barh(positions, 100 * initial_counts / row_count, color="#c9dcea", label="imputed by rule")
    axes.barh(positions, 100 * remaining_counts / row_count, color=BLUE, label="left to the imputers")
    axes.set_yticks(positions, [truncate_label(column.name, 26) for column in columns])
    axes.set(ylim=(len(columns) - 0.3, -0.7), xlabel="% of values missing")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def plot_score_against_imputation_error(imputers: pd.DataFrame, *, error_column: str, metric: Metric) -> Figure:
    """Plot a point per row of `imputers`, which has the columns `imputer`, `error_column` and the metric's name."""
    figure = create_figure(4.8, 3.6)
    axes = figure.subplots()
    for index, row in enumerate(imputers.to_dict("records")):
        label = truncate_label(row["imputer"], 18)
        axes.plot(row[error_column], row[metric.name], label=label, **get_marker_style(index))
    axes.set(xlabel=f"{get_heading(error_column)} of imputation", ylabel=f"{metric.title} on matched pipelines")
    axes.margins(0.12)
    axes.locator_params(nbins=4)
    figure.legend(loc="outside lower center", ncols=3, columnspacing=0.6, handletextpad=0.1)
    return figure


def plot_score_against_missing_rate(
    scores: pd.DataFrame, *, mechanism: str, unmasked_scores: Mapping[str, float], metric: Metric, title: str
) -> Figure:
    """Plot each imputer's score, with its confidence band, as more values are masked.

    Parameters
    ----------
    scores : DataFrame
        The columns `mechanism`, `share`, `imputer`, the metric's name, `low` and `high`. All mechanisms determine the
        limits of the y-axis, so that their figures share one scale.
    mechanism : str
        The missingness mechanism to plot.
    unmasked_scores : mapping of str to float
        Each imputer's score on the original data.
    metric : Metric
        The metric of the scores.
    title : str
        The title of the figure.
    """
    figure = create_figure(4, 3.9)
    axes = figure.subplots()
    for index, (imputer, unmasked_score) in enumerate(unmasked_scores.items()):
        curve = scores[(scores["mechanism"] == mechanism) & (scores["imputer"] == imputer)]
        percentages = 100 * curve["share"]
        style = get_line_style(index)
        label = truncate_label(imputer, 18)
        axes.plot(
            [0, *percentages], [unmasked_score, *curve[metric.name]], marker="o", markersize=3, label=label, **style
        )
        axes.fill_between(percentages, curve["low"], curve["high"], color=style["color"], alpha=0.08, linewidth=0)
    axes.set(title=title, xlabel="% of observed values masked", ylabel=metric.title)
    all_values = pd.Series([*scores[metric.name], *scores["low"], *scores["high"], *unmasked_scores.values()])
    axes.update_datalim([(0, all_values.min()), (0, all_values.max())])
    figure.legend(loc="outside lower center", ncols=2)
    return figure
