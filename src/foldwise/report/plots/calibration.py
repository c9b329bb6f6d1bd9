"""The small calibration plot of the model card."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from foldwise.report.plots.figures import create_figure
from foldwise.report.plots.style import GRAY, LINE_STYLES


def plot_calibration(
    curves: Sequence[tuple[pd.Series, pd.Series]],
    *,
    x_label: str,
    y_label: str,
    limits: tuple[float, float] | None = None,
) -> Figure:
    """Plot each of `curves`, a pair of predicted and observed means, over the diagonal. Both axes include `limits`."""
    figure = create_figure(2.75, 1.75)
    axes = figure.subplots()
    for (predicted, observed), line_style in zip(curves, LINE_STYLES, strict=False):
        axes.plot(predicted, observed, marker="o", markersize=3, linestyle=line_style)
    diagonal = limits or axes.get_xlim()
    axes.plot(diagonal, diagonal, color=GRAY, linewidth=0.8, zorder=0)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.locator_params(nbins=3)
    return figure
