"""The plot of a learning curve."""

import pandas as pd
from matplotlib.figure import Figure

from foldwise.metrics.base import Metric
from foldwise.report.glossary import get_heading
from foldwise.report.plots.figures import create_figure
from foldwise.report.plots.style import truncate_label

LINE_FORMATS = {"training": "o--", "held_out": "s-"}


def plot_learning_curve(curve: pd.DataFrame, metric: Metric) -> Figure:
    """Plot the result of `compute_learning_curve`: mean training and test scores, with bands that span the folds."""
    by_fraction = curve.groupby("share")
    row_counts = by_fraction["rows"].mean()
    figure = create_figure(4.2, 3)
    axes = figure.subplots()
    for column, line_format in LINE_FORMATS.items():
        scores = by_fraction[column]
        axes.plot(row_counts, scores.mean(), line_format, markersize=4, label=get_heading(column))
        axes.fill_between(row_counts, scores.min(), scores.max(), alpha=0.15, linewidth=0)
    axes.set(title=truncate_label(curve["cell"].iloc[0], 44), xlabel="training rows", ylabel=metric.title)
    axes.legend()
    return figure
