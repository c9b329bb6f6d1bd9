"""Plots of the benefit of acting on predicted probabilities."""

import pandas as pd
from matplotlib.figure import Figure

from foldwise.report.plots.figures import create_figure
from foldwise.report.plots.style import BLUE, GRAY, ORANGE, truncate_label

MIN_BENEFIT_RANGE = 1e-3  # keeps the limits of the y-axis apart where no policy has a net benefit


def plot_cumulative_gains(gains: pd.DataFrame, *, event_name: str) -> Figure:
    """Plot the cumulative gains curve from the result of `compute_gains_table`."""
    row_percentages = 100 * gains["rows"].cumsum() / gains["rows"].sum()
    event_percentages = 100 * gains["gain"]
    figure = create_figure(4.2, 3.2)
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color=GRAY, linewidth=0.8)
    axes.plot([0, *row_percentages], [0, *event_percentages], "o-", markersize=3)
    axes.set(xlabel="% of rows, by descending probability", ylabel=f"% of {truncate_label(event_name, 24)} captured")
    return figure


def plot_decision_curve(thresholds: pd.DataFrame) -> Figure:
    """Plot net benefit against the threshold from the result of `compute_threshold_table`."""
    max_benefit = max(thresholds["net_benefit"].max(), thresholds["net_benefit_of_all"].max(), MIN_BENEFIT_RANGE)
    figure = create_figure(4.2, 3.2)
    axes = figure.subplots()
    axes.plot(thresholds["threshold"], thresholds["net_benefit"], color=BLUE, label="model")
    axes.plot(thresholds["threshold"], thresholds["net_benefit_of_all"], "--", color=ORANGE, label="act on all")
    axes.axhline(0, color=GRAY, linewidth=0.8, label="act on none")
    axes.set(
        xlabel="threshold probability", ylabel="net benefit per row", ylim=(-0.15 * max_benefit, 1.1 * max_benefit)
    )
    axes.legend()
    return figure
