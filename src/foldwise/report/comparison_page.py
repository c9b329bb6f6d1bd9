"""A page with the figures of matched pipelines side by side, which MLflow shows for each component."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from foldwise.comparison.marginal_means import find_matched_pipelines
from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import AXIS_TITLES
from foldwise.inspection.shap_values import ShapExplanation
from foldwise.report.plots.figures import render_figure
from foldwise.report.plots.shap_values import GRID_LABEL_WIDTH, GRID_PANEL_WIDTH, plot_beeswarm_grid
from foldwise.report.rendering import render_template
from foldwise.utils.serialization import load_pickle


@dataclass
class _ComponentColumn:
    component: str
    pipeline_name: str
    is_matched: bool
    error_image_base64: str


def write_comparison_page(
    comparison_results: ComparisonResults,
    *,
    axis: str,
    error_figure_paths: Mapping[str, Path],
    explanation_paths: Mapping[str, Path],
    path: Path,
) -> None:
    """Write a page with one pipeline per component of `axis`, all in one row.

    They are the matched set with the best total score. A component that is not in that set shows its best pipeline.

    Parameters
    ----------
    comparison_results : ComparisonResults
        The scores of the pipelines.
    axis : str
        The name of the axis on which the pipelines differ.
    error_figure_paths : mapping of str to Path
        The PNG file of the confusion matrix or the residuals, by pipeline name.
    explanation_paths : mapping of str to Path
        The pickled `ShapExplanation` or `Failure`, by pipeline name.
    path : Path
        The HTML file to write.
    """
    leaderboard = comparison_results.scored_leaderboard
    matched_pipelines = _select_matched_set(comparison_results, axis)
    columns = []
    explanations = {}
    for component in comparison_results.components_by_axis[axis]:
        best_pipeline_name = leaderboard.index[leaderboard[axis] == component][0]
        pipeline_name = matched_pipelines.get(component, best_pipeline_name)
        error_image = _encode_image(error_figure_paths[pipeline_name].read_bytes())
        columns.append(_ComponentColumn(component, pipeline_name, component in matched_pipelines, error_image))
        explanation = load_pickle(explanation_paths[pipeline_name])
        explanations[component] = explanation if isinstance(explanation, ShapExplanation) else None

    is_generated = comparison_results.pipeline_results[columns[0].pipeline_name].is_generated
    shap_image = render_figure(plot_beeswarm_grid(explanations), "png", is_generated=is_generated)
    explained_outputs = {
        explanation.output_names[explanation.focus_index] for explanation in explanations.values() if explanation
    }
    render_template(
        "comparison.html",
        path,
        title=f"Each {AXIS_TITLES[axis]}, on matched pipelines",
        columns=columns,
        shap_image_base64=_encode_image(shap_image),
        explained_outputs=sorted(explained_outputs),
        label_fraction=GRID_LABEL_WIDTH / GRID_PANEL_WIDTH,
    )


def _select_matched_set(comparison_results: ComparisonResults, axis: str) -> dict[str, str]:
    """Return the pipelines that differ only on `axis` and have the best total score, by component."""
    metric = comparison_results.metric
    signed_scores = metric.sign * comparison_results.scored_leaderboard[metric.name]
    pipelines_by_component = find_matched_pipelines(list(comparison_results.comparison.contributions), axis)
    matched_sets = zip(*pipelines_by_component.values(), strict=True)
    best_set = max(matched_sets, key=lambda pipeline_names: signed_scores[list(pipeline_names)].sum())
    return dict(zip(pipelines_by_component, best_set, strict=True))


def _encode_image(content: bytes) -> str:
    return base64.b64encode(content).decode()
