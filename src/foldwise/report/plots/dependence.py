"""Plots of one column's SHAP values against its values."""

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from foldwise.report.plots.figures import add_title, create_fixed_axes
from foldwise.report.plots.style import BLUE, GRAY, ORANGE, truncate_label

# The x-axis ends this fraction of the range beyond the two quantiles, so that an outlier does not compress it.
AXIS_QUANTILES = (0.02, 0.98)
AXIS_EXTENSION = 0.5
# The strip of the missing values starts and ends at these multiples of the width of the axes.
MISSING_STRIP_BOUNDS = (1.08, 1.2)


def plot_dependence(values: pd.Series, effects: np.ndarray, *, column: str) -> Figure:
    """Plot each row's effect against its number or date, with the missing values in a strip on the right.

    An outlier is drawn as a triangle at the end of the x-axis, at its true effect.
    """
    is_date = values.dtype.kind == "M"
    is_missing = values.isna().to_numpy()
    observed = values[~is_missing]
    x = date2num(observed) if is_date else observed.to_numpy()
    low, high = np.quantile(x, AXIS_QUANTILES)
    extension = AXIS_EXTENSION * ((high - low) or np.ptp(x))
    clipped_x = x.clip(low - extension, high + extension)

    figure, axes = create_fixed_axes(2.4, 1.6, left=0.9, bottom=0.45, right=0.7)
    axes.axhline(0, color=GRAY, linewidth=0.8)
    for marker, size, mask in [("o", 3, x == clipped_x), ("<", 5, x < clipped_x), (">", 5, x > clipped_x)]:
        y = effects[~is_missing][mask]
        axes.plot(clipped_x[mask], y, marker, color=BLUE, markersize=size, markeredgewidth=0, alpha=0.6)
    if is_missing.any():
        transform = axes.get_yaxis_transform()
        strip_x = np.linspace(*MISSING_STRIP_BOUNDS, is_missing.sum())
        y = effects[is_missing]
        axes.plot(strip_x, y, "x", color="black", markersize=3, markeredgewidth=0.6, transform=transform, clip_on=False)
        axes.text(np.mean(MISSING_STRIP_BOUNDS), -0.045, "missing", ha="center", va="top", transform=axes.transAxes)
    axes.set_ylabel("← lowers    raises →")
    axes.locator_params(nbins=3)
    if is_date:
        locator = AutoDateLocator(minticks=2, maxticks=4)
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    add_title(figure, column)
    return figure


def plot_mean_effects(effects: pd.DataFrame, *, column: str) -> Figure:
    """Plot the result of `compute_mean_effects` for `column` as horizontal bars."""
    limit = 1.05 * (effects["effect"].abs().max() or 1)
    positions = range(len(effects))
    figure, axes = create_fixed_axes(2.15, 0.22 * len(effects), left=1.65, bottom=0.5)
    axes.barh(positions, effects["effect"], color=np.where(effects["effect"] > 0, ORANGE, BLUE))
    axes.axvline(0, color=GRAY, linewidth=0.8)
    axes.set_yticks(positions, [truncate_label(value, 22) for value in effects["value"]])
    axes.set(ylim=(len(effects) - 0.5, -0.5), xlim=(-limit, limit), xlabel="← lowers    raises →")
    axes.locator_params("x", nbins=3, symmetric=True)
    add_title(figure, column)
    return figure
