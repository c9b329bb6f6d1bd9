"""Plots that compare pipelines and their components."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import AXIS_NAMES, parse_pipeline_name
from foldwise.report.plots.figures import create_figure
from foldwise.report.plots.heatmap import plot_heatmap
from foldwise.report.plots.style import get_marker_style, truncate_label
from foldwise.utils.formatting import format_number

# A heatmap's color scale spans at least this many equivalence margins, so that negligible differences look small.
MIN_COLOR_RANGE_IN_MARGINS = 4
# A logarithmic axis whose values span a larger ratio has enough major ticks to omit the minor labels.
MAX_RATIO_WITH_MINOR_LABELS = 10


def plot_scores_by_model(results: ComparisonResults, *, axis: str, recommended_pipeline: str) -> Figure:
    """Draw a heatmap of the score of each component of `axis` with each model.

    The other axes are fixed at the components that have the most pipelines. Ties go to the recommended components.
    """
    metric = results.metric
    fixed_axes = [name for name in AXIS_NAMES if name not in (axis, "model")]
    subgrids = dict(list(results.scored_leaderboard.groupby(fixed_axes, sort=False)))
    recommended_components = tuple(parse_pipeline_name(recommended_pipeline)[name] for name in fixed_axes)
    fixed_components = max(
        subgrids, key=lambda components: (len(subgrids[components]), components == recommended_components)
    )
    scores = subgrids[fixed_components].pivot_table(values=metric.name, index=axis, columns="model")
    scores = scores.reindex(results.components_by_axis[axis], columns=results.components_by_axis["model"])
    annotations = scores.map(format_number, na_action="ignore").astype(object).fillna("")
    return plot_heatmap(
        _scale_scores(scores.to_numpy(), results),
        annotations.to_numpy(str),
        row_labels=scores.index,
        column_labels=scores.columns,
        title=f"{metric.title}, with {fixed_axes[-1]} {fixed_components[-1]}",
    )


def _scale_scores(scores: np.ndarray, results: ComparisonResults) -> np.ndarray:
    """Map scores to [0, 1] on a scale that covers the whole leaderboard, where higher is better."""
    metric = results.metric
    signed_scores = metric.sign * results.scored_leaderboard[metric.name]
    margin = results.comparison.criteria[0].margin
    color_range = max(signed_scores.max() - signed_scores.min(), MIN_COLOR_RANGE_IN_MARGINS * margin)
    midpoint = (signed_scores.max() + signed_scores.min()) / 2
    return np.asarray(0.5 + (metric.sign * scores - midpoint) / color_range)


def plot_score_against_time(results: ComparisonResults) -> Figure:
    """Plot each pipeline's score against its run time, with a marker per model."""
    leaderboard = results.scored_leaderboard
    metric = results.metric
    figure = create_figure(5, 3.8)
    axes = figure.subplots()
    for index, model in enumerate(results.components_by_axis["model"]):
        pipelines = leaderboard[leaderboard["model"] == model]
        style = get_marker_style(index)
        label = truncate_label(model)
        axes.plot(pipelines["seconds"], pipelines[metric.name], alpha=0.8, markersize=5, label=label, **style)
    axes.set(xscale="log", xlabel="seconds per fold to impute, fit and predict", ylabel=metric.title)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    is_wide_range = leaderboard["seconds"].max() > MAX_RATIO_WITH_MINOR_LABELS * leaderboard["seconds"].min()
    axes.xaxis.set_minor_formatter(NullFormatter() if is_wide_range else FormatStrFormatter("%g"))
    figure.legend(loc="outside lower center", ncols=3)
    return figure
