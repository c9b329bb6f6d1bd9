"""Plots of a regressor's errors."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldwise.report.plots.figures import add_title, create_figure
from foldwise.report.plots.style import GRAY

MARKER_SIZE = 2.5


def plot_residuals(
    y_true: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None, *, title: str
) -> Figure:
    """Plot the predicted against the actual values, and below that the residuals against the predicted values.

    The area of a point is proportional to its `sample_weight`.
    """
    figure = create_figure(4.6, 5.6, constrained=False)
    margins = {"left": 0.22, "right": 0.95, "bottom": 0.1, "top": 0.92, "hspace": 0.33}
    prediction_axes, residual_axes = figure.subplots(2, 1, height_ratios=[3, 2], gridspec_kw=margins)

    prediction_axes.axline((y_true.mean(), y_true.mean()), slope=1, color=GRAY, linewidth=0.8)
    _draw_points(prediction_axes, y_true, y_pred, sample_weight)
    prediction_axes.set(xlabel="actual", ylabel="predicted")

    residual_axes.axhline(0, color=GRAY, linewidth=0.8)
    _draw_points(residual_axes, y_pred, y_true - y_pred, sample_weight)
    residual_axes.set(xlabel="predicted", ylabel="residual: actual − predicted")
    add_title(figure, title)
    return figure


def _draw_points(axes: Axes, x: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None) -> None:
    if sample_weight is None:
        axes.plot(x, y, "o", markersize=MARKER_SIZE, markeredgewidth=0, alpha=0.5)
    else:
        axes.scatter(x, y, s=MARKER_SIZE**2 * sample_weight / sample_weight.mean(), linewidths=0, alpha=0.5)
    axes.locator_params(nbins=4)
