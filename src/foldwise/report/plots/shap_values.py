"""Plots of SHAP values."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from foldwise.inspection.shap_values import ShapExplanation
from foldwise.report.blocks import SerializedSwarm
from foldwise.report.plots.figures import TITLE_MARGIN_INCHES, add_title, create_figure, create_fixed_axes
from foldwise.report.plots.style import BLUE, GRAY, ORANGE, estimate_label_width, truncate_label
from foldwise.utils.sampling import sample_indices

MAX_BEESWARM_COLUMNS = 25
# Every point adds to the size of the report.
MAX_BEESWARM_ROWS = 150
SWARM_BIN_COUNT = 80
# Ranks are rounded to multiples of 1 / RANK_STEPS, so that the points of one color are a single Matplotlib line.
RANK_STEPS = 4
RANK_COLORMAP = LinearSegmentedColormap.from_list("value_rank", [BLUE, ORANGE]).with_extremes(bad=GRAY)
LEGEND_COLORS = {"● low, no": BLUE, "● high, yes": ORANGE, "● category": GRAY, "× missing": "black"}
# The size of the result of `serialize_beeswarm`, in SVG units.
SERIALIZED_WIDTH = 220
SERIALIZED_ROW_HEIGHT = 20
MAX_GRID_COLUMNS = 15
# The layout of `plot_beeswarm_grid`, in inches: the column of labels, then one panel per explanation.
GRID_LABEL_WIDTH = 1.7
GRID_PANEL_WIDTH = 1.9
GRID_PANEL_PADDING = 0.1
GRID_BOTTOM_MARGIN = 0.8


def plot_beeswarm(
    explanation: ShapExplanation, *, output_index: int, title: str, columns: Sequence[str] | None = None
) -> Figure:
    """Plot one output's SHAP values, as a point per row colored by feature value.

    By default, `columns` are those that are most important for that output.
    """
    values = explanation.values[:, :, output_index]
    if columns is None:
        column_indices = _rank_column_indices(values)[:MAX_BEESWARM_COLUMNS]
    else:
        column_indices = [explanation.columns.index(name) for name in columns]
    row_indices = sample_indices(len(values), MAX_BEESWARM_ROWS, random_state=0)
    labels = [truncate_label(explanation.columns[index], 28) for index in column_indices]
    figure, axes = create_fixed_axes(
        3.2, 0.24 * len(labels) + 0.2, left=max(estimate_label_width(labels), 1.2), bottom=0.8, right=0.3
    )

    axes.axvline(0, color="#cccccc", linewidth=0.8, zorder=0)
    selection = np.ix_(row_indices, column_indices)
    _draw_swarms(
        axes,
        values[selection],
        value_ranks=explanation.value_ranks[selection],
        missing_mask=explanation.missing_mask[selection],
        value_range=np.ptp(values[row_indices]),
        positions=range(len(labels)),
    )
    for position, label in enumerate(labels):
        axes.text(-0.015, position, label, ha="right", va="center", transform=axes.get_yaxis_transform())
    axes.set_ylim(len(labels) - 0.3, -0.7)
    axes.yaxis.set_visible(False)
    axes.spines.left.set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5))

    output_name = truncate_label(explanation.output_names[output_index], 20)
    _add_beeswarm_legend(figure, axes, x_label=f"SHAP value: {explanation.unit} of {output_name}")
    add_title(figure, title)
    return figure


def _rank_column_indices(values: np.ndarray) -> list[int]:
    """Return the columns of `values`, of shape (n_samples, n_columns), by descending mean magnitude."""
    return list(np.argsort(-np.abs(values).mean(axis=0), kind="stable"))


def serialize_beeswarm(explanation: ShapExplanation, *, max_columns: int, max_rows: int) -> SerializedSwarm:
    """Return the points that `plot_beeswarm` draws for the focus output, in a form that is far smaller than an SVG."""
    focus_values = explanation.values[:, :, explanation.focus_index]
    column_indices = _rank_column_indices(focus_values)[:max_columns]
    row_indices = sample_indices(len(explanation.values), min(max_rows, MAX_BEESWARM_ROWS), random_state=0)
    selection = np.ix_(row_indices, column_indices)
    values = focus_values[selection].astype(float)
    low = values.min(initial=0)
    high = values.max(initial=0)
    scale = SERIALIZED_WIDTH / ((high - low) or 1)
    x = (values - low) * scale
    y = (_compute_y_positions(values, high - low, range(len(column_indices))) + 0.5) * SERIALIZED_ROW_HEIGHT
    coordinates = np.stack([x, y], axis=-1).round().astype(int)
    missing_mask = explanation.missing_mask[selection]
    masks = _group_by_color(explanation.value_ranks[selection], missing_mask) | {"missing": missing_mask}
    ticks = [tick for tick in MaxNLocator(4).tick_values(low, high) if low <= tick <= high]
    return SerializedSwarm(
        labels=[truncate_label(explanation.columns[index], 20) for index in column_indices],
        width=SERIALIZED_WIDTH,
        rowHeight=SERIALIZED_ROW_HEIGHT,
        zero=round(-low * scale),
        ticks=[(round((tick - low) * scale), f"{tick:g}") for tick in ticks],
        points={color: coordinates[mask].ravel().tolist() for color, mask in masks.items() if mask.any()},
    )


def plot_beeswarm_grid(explanations: Mapping[str, ShapExplanation | None]) -> Figure:
    """Plot a beeswarm for each of `explanations`, by title, in one row. A None gets a panel that says so.

    All panels have the same columns in the same order, and those with the same unit have the same x-axis.
    """
    available = [explanation for explanation in explanations.values() if explanation is not None]
    columns = _rank_columns(available)[:MAX_GRID_COLUMNS]
    panel_height = 0.24 * len(columns) + 0.2
    width = GRID_LABEL_WIDTH + GRID_PANEL_WIDTH * len(explanations)
    height = GRID_BOTTOM_MARGIN + panel_height + TITLE_MARGIN_INCHES
    figure = create_figure(width, height, constrained=False)

    axes_by_unit: dict[str, Axes] = {}
    for index, (title, explanation) in enumerate(explanations.items()):
        left = GRID_LABEL_WIDTH + GRID_PANEL_WIDTH * index + GRID_PANEL_PADDING
        panel_width = GRID_PANEL_WIDTH - 2 * GRID_PANEL_PADDING
        bounds = (left / width, GRID_BOTTOM_MARGIN / height, panel_width / width, panel_height / height)
        axes = figure.add_axes(bounds, sharex=axes_by_unit.get(explanation.unit) if explanation else None)
        axes.set_ylim(len(columns) - 0.3, -0.7)
        axes.yaxis.set_visible(False)
        axes.spines.left.set_visible(False)
        axes.text(0.5, 1.02, truncate_label(title, 20), ha="center", weight="bold", transform=axes.transAxes)
        if explanation is None:
            axes.set_axis_off()
            axes.text(0.5, 0.5, "no SHAP values", ha="center", color=GRAY, transform=axes.transAxes)
            continue
        axes_by_unit.setdefault(explanation.unit, axes)
        _draw_grid_panel(axes, explanation, columns)
        figure.text((left + panel_width / 2) / width, 0.38 / height, truncate_label(explanation.unit, 24), ha="center")

    first_axes = figure.axes[0]
    for position, column in enumerate(columns):
        label = truncate_label(column, 22)
        first_axes.text(-0.03, position, label, ha="right", va="center", transform=first_axes.get_yaxis_transform())
    _add_beeswarm_legend(figure, first_axes, x_label="")
    return figure


def _rank_columns(explanations: Sequence[ShapExplanation]) -> list[str]:
    """Return the columns of all `explanations` by their total share of importance, which does not depend on units."""
    shares = pd.Series(dtype=float)
    for explanation in explanations:
        importance = np.abs(explanation.values[:, :, explanation.focus_index]).mean(axis=0)
        shares = shares.add(pd.Series(importance / (importance.sum() or 1), index=explanation.columns), fill_value=0)
    return list(shares.sort_values(ascending=False, kind="stable").index)


def _draw_grid_panel(axes: Axes, explanation: ShapExplanation, columns: Sequence[str]) -> None:
    """Draw those of `columns` that `explanation` has, each at the y of its index in `columns`."""
    axes.axvline(0, color="#cccccc", linewidth=0.8, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(3))
    positions = [position for position, column in enumerate(columns) if column in explanation.columns]
    if not positions:
        return
    values = explanation.values[:, :, explanation.focus_index]
    row_indices = sample_indices(len(values), MAX_BEESWARM_ROWS, random_state=0)
    selection = np.ix_(row_indices, [explanation.columns.index(columns[position]) for position in positions])
    _draw_swarms(
        axes,
        values[selection],
        value_ranks=explanation.value_ranks[selection],
        missing_mask=explanation.missing_mask[selection],
        value_range=np.ptp(values[row_indices]),
        positions=positions,
    )


def _draw_swarms(
    axes: Axes,
    values: np.ndarray,
    *,
    value_ranks: np.ndarray,
    missing_mask: np.ndarray,
    value_range: float,
    positions: Sequence[int],
) -> None:
    """Draw column i at y = `positions[i]`. All arrays have shape (n_samples, n_columns)."""
    y_positions = _compute_y_positions(values, value_range, positions)
    axes.plot(values[missing_mask], y_positions[missing_mask], "x", color="black", markersize=3, markeredgewidth=0.6)
    for color, mask in _group_by_color(value_ranks, missing_mask).items():
        axes.plot(values[mask], y_positions[mask], "o", color=color, markersize=3, markeredgewidth=0)


def _group_by_color(value_ranks: np.ndarray, missing_mask: np.ndarray) -> dict[str, np.ndarray]:
    """Return the mask of the observed values that have each color."""
    rounded_ranks = np.round(value_ranks * RANK_STEPS) / RANK_STEPS
    return {
        to_hex(RANK_COLORMAP(float(rank))): np.isclose(rounded_ranks, rank, equal_nan=True) & ~missing_mask
        for rank in (np.nan, *np.linspace(0, 1, RANK_STEPS + 1))
    }


def _compute_y_positions(values: np.ndarray, value_range: float, positions: Sequence[int]) -> np.ndarray:
    offsets = np.column_stack([_compute_swarm_offsets(column, value_range) for column in values.T])
    return np.asarray(offsets + np.asarray(positions))


def _compute_swarm_offsets(values: np.ndarray, value_range: float) -> np.ndarray:
    """Return vertical offsets within ±0.4 that stack near-equal values alternately above and below the center."""
    bins = np.round(values / (value_range or 1) * SWARM_BIN_COUNT)
    order = np.argsort(bins, kind="stable")
    index_in_bin = np.empty(len(values))
    index_in_bin[order] = np.arange(len(values)) - np.searchsorted(bins[order], bins[order])
    signed_layers = np.ceil(index_in_bin / 2) * (-1) ** index_in_bin
    layer_count = max(np.ceil(index_in_bin.max() / 2), 6)
    return np.asarray(signed_layers * 0.4 / layer_count)


def _add_beeswarm_legend(figure: Figure, axes: Axes, *, x_label: str) -> None:
    inch = 1 / figure.get_figheight()
    left = axes.get_position().x0
    figure.text(left, 0.38 * inch, x_label)
    for position, (label, color) in enumerate(LEGEND_COLORS.items()):
        figure.text(left + 0.86 * position / figure.get_figwidth(), 0.17 * inch, label, color=color)
