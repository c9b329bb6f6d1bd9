"""Annotated heatmaps."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldwise.report.plots.figures import add_title, create_fixed_axes
from foldwise.report.plots.style import estimate_label_width, truncate_label

MAX_LABEL_LENGTH = 26
LABEL_ROTATION_DEGREES = 35
MAX_ANNOTATED_COLUMNS = 20
MAX_COLUMNS_AT_FULL_FONT_SIZE = 12
# Annotations are white above this intensity.
DARK_INTENSITY = 0.65


def plot_heatmap(
    intensities: np.ndarray,
    annotations: np.ndarray,
    *,
    row_labels: Sequence[str],
    column_labels: Sequence[str],
    title: str,
) -> Figure:
    """Plot a matrix as a grid of colors, with annotations if they fit.

    Parameters
    ----------
    intensities : ndarray of shape (n_rows, n_columns)
        Values from 0 (light) to 1 (dark). NaN is gray.
    annotations : ndarray of str, of shape (n_rows, n_columns)
        The text of each entry, or "" for none.
    row_labels, column_labels : sequence of str
        The labels, which are truncated if long.
    title : str
        The title of the figure.
    """
    row_labels = [truncate_label(label, MAX_LABEL_LENGTH) for label in row_labels]
    column_labels = [truncate_label(label, MAX_LABEL_LENGTH) for label in column_labels]
    n_rows = len(row_labels)
    n_columns = len(column_labels)
    width = float(np.clip(7.5 / n_columns, 0.16, 0.7)) * max(n_columns, 3)
    height = float(np.clip(6 / n_rows, 0.16, 0.4)) * max(n_rows, 3)

    column_label_width = estimate_label_width(column_labels)
    if column_label_width > width / n_columns:
        label_style = {"ha": "right", "rotation": LABEL_ROTATION_DEGREES}
        column_label_height = 0.5 * column_label_width
    else:
        label_style = {"ha": "center", "rotation": 0}
        column_label_height = 0.05
    left_margin = max(estimate_label_width(row_labels), 0.6 * column_label_width, 0.9) + 0.3
    figure, axes = create_fixed_axes(width, height, left=left_margin, bottom=0.55 + column_label_height, right=0.5)

    axes.pcolormesh(intensities, cmap=colormaps["Blues"].with_extremes(bad="#f4f4f4"), vmin=0, vmax=1.15)
    axes.set(xlim=(0, n_columns), ylim=(n_rows, 0))
    axes.set_axis_off()
    for index, label in enumerate(row_labels):
        axes.text(-0.08 * n_columns / width, index + 0.5, label, ha="right", va="center")
    for index, label in enumerate(column_labels):
        axes.text(index + 0.5, n_rows * (1 + 0.06 / height), label, label_style, va="top", rotation_mode="anchor")
    if n_columns <= MAX_ANNOTATED_COLUMNS:
        _add_annotations(axes, intensities, annotations)
    add_title(figure, title)
    return figure


def _add_annotations(axes: Axes, intensities: np.ndarray, annotations: np.ndarray) -> None:
    _, n_columns = annotations.shape
    font_size = 9 if n_columns <= MAX_COLUMNS_AT_FULL_FONT_SIZE else 8
    for row, column in np.argwhere(annotations != ""):
        color = "white" if intensities[row, column] > DARK_INTENSITY else "black"
        axes.text(
            column + 0.5, row + 0.5, annotations[row, column], ha="center", va="center", color=color, size=font_size
        )
