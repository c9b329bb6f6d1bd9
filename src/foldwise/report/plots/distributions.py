"""Plots of the distribution of a feature: by outcome, and before and after resampling."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldwise.report.plots.figures import add_title, create_figure, create_fixed_axes
from foldwise.report.plots.style import BLUE, PALETTE, get_line_style, truncate_label

MAX_OUTCOMES = 10
MAX_CATEGORIES = 5
HISTOGRAM_BIN_COUNT = 24
# The histogram ends at this quantile, so that outliers do not compress it.
HISTOGRAM_UPPER_QUANTILE = 0.99


class WeightedSample(NamedTuple):
    """The values of one feature, with the weight of each row."""

    values: pd.Series
    sample_weight: np.ndarray


def plot_feature_by_outcome(values: pd.Series, outcome_codes: np.ndarray, outcome_names: Sequence[str]) -> Figure:
    """Plot a feature within the most frequent outcomes: as box plots if it is numeric, or else as stacked bars."""
    plotted_codes = sorted(pd.Series(outcome_codes).value_counts().index[:MAX_OUTCOMES])
    samples = [values[outcome_codes == code].dropna() for code in plotted_codes]
    figure, axes = create_fixed_axes(2.3, 0.22 * len(samples), left=1.5, bottom=0.6)
    axes.set_ylim(len(samples) - 0.4, -0.6)
    if values.dtype == float:
        _draw_box_plots(axes, samples)
    else:
        counts = values.value_counts()
        _draw_stacked_bars(axes, samples, categories=counts.index[counts > 0][:MAX_CATEGORIES])
    axes.set_yticks(range(len(samples)), [truncate_label(outcome_names[code], 19) for code in plotted_codes])
    add_title(figure, str(values.name))
    return figure


def _draw_box_plots(axes: Axes, samples: Sequence[pd.Series]) -> None:
    axes.boxplot(
        [sample.to_numpy() for sample in samples],
        positions=range(len(samples)),
        orientation="horizontal",
        medianprops={"color": BLUE, "linewidth": 2},
        widths=0.6,
        showfliers=False,
        manage_ticks=False,
    )
    axes.locator_params("x", nbins=4)


def _draw_stacked_bars(axes: Axes, samples: Sequence[pd.Series], *, categories: pd.Index) -> None:
    positions = range(len(samples))
    offsets = np.zeros(len(samples))
    for category, color in zip(categories, PALETTE, strict=False):
        proportions = np.nan_to_num([(sample == category).mean() for sample in samples])
        label = " " + truncate_label(category, 11)  # a legend omits labels that start with an underscore
        axes.barh(positions, proportions, left=offsets, color=color, edgecolor="white", linewidth=0.5, label=label)
        offsets += proportions
    axes.set_xticks([])
    axes.set_xlim(0, 1)
    axes.legend(
        loc="upper center", bbox_to_anchor=(0.3, 0), ncols=3, handlelength=0.8, handletextpad=0.1, columnspacing=0.7
    )


def plot_resampled_feature(original: pd.Series, samples_by_resampler: Mapping[str, WeightedSample]) -> Figure:
    """Plot histograms of a numeric feature before resampling and after each resampler."""
    observed = original.dropna()
    value_range = tuple(observed.quantile([0, HISTOGRAM_UPPER_QUANTILE], interpolation="lower"))
    edges = np.histogram_bin_edges(observed, HISTOGRAM_BIN_COUNT, value_range)
    figure = create_figure(5, 3.3)
    axes = figure.subplots()
    counts, _ = np.histogram(observed, edges)
    axes.stairs(counts / len(observed), edges, fill=True, color="#dddddd", label="before")
    for index, (resampler, sample) in enumerate(samples_by_resampler.items()):
        weights = sample.sample_weight * sample.values.notna().to_numpy()
        weighted_counts, _ = np.histogram(sample.values.fillna(0), edges, weights=weights)
        style = get_line_style(index)
        axes.stairs(weighted_counts / weights.sum(), edges, label=truncate_label(resampler), linewidth=1.4, **style)
    axes.set(xlabel=truncate_label(original.name, 60), ylabel="proportion of training rows")
    figure.legend(loc="outside lower center", ncols=3)
    return figure
