"""The details that open when a row of the leaderboard is clicked."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from foldwise.config.axes import AXIS_TITLES, is_implicit_component
from foldwise.errors import Failure
from foldwise.inspection.shap_values import ShapExplanation
from foldwise.model_selection.results import PipelineResult
from foldwise.report.blocks import DetailPanel
from foldwise.report.glossary import describe_component, get_heading
from foldwise.report.inputs import DraftInputs
from foldwise.report.plots.classification import COUNT_DECIMALS
from foldwise.report.plots.shap_values import serialize_beeswarm
from foldwise.report.sections.residuals import summarize_errors_by_bin
from foldwise.tasks.base import ErrorPlot
from foldwise.utils.arrays import safe_divide
from foldwise.utils.formatting import format_number

MAX_PANEL_CLASSES = 30
MAX_PANEL_COLUMNS = 10
# The beeswarm plots of all pipelines share this many points, each of which adds 7 bytes to the report.
MAX_TOTAL_POINTS = 100_000


def build_panels(inputs: DraftInputs) -> dict[str, list[DetailPanel]]:
    """Return the panels of each pipeline of the leaderboard, by name."""
    results = inputs.comparison_results
    names = results.leaderboard.index
    max_rows = max(MAX_TOTAL_POINTS // (MAX_PANEL_COLUMNS * len(names)), 1)
    return {name: _build_pipeline_panels(inputs, results.pipeline_results[name], max_rows) for name in names}


def _build_pipeline_panels(inputs: DraftInputs, result: PipelineResult, max_rows: int) -> list[DetailPanel]:
    parameter_panel = _build_parameter_panel(result)
    if not result.has_scores:
        return [DetailPanel(f"Failed: {result.reason}"), parameter_panel]
    build_error_panel = ERROR_PANEL_BUILDERS[inputs.task.definition.error_plot]
    shap_panel = _build_shap_panel(inputs.explanations[result.pipeline_name], max_rows)
    reason_panels = [DetailPanel(result.reason)] if result.reason else []
    return [*reason_panels, build_error_panel(result), shap_panel, parameter_panel]


def _build_parameter_panel(result: PipelineResult) -> DetailPanel:
    descriptions = {
        axis: f"{component.name}, which {describe_component(axis, component)}"
        for axis, component in result.spec.components.items()
        if not is_implicit_component(axis, component.name)
    }
    rows = [[AXIS_TITLES[axis], description] for axis, description in descriptions.items()]
    rows += [[name, str(value)] for name, value in result.params.items() if name not in AXIS_TITLES]
    return DetailPanel("Methods and hyperparameters", rows=rows)


def _build_shap_panel(explanation: ShapExplanation | Failure, max_rows: int) -> DetailPanel:
    if isinstance(explanation, Failure):
        return DetailPanel(f"No SHAP values: {explanation.format_reason()}")
    output_name = explanation.output_names[explanation.focus_index]
    return DetailPanel(
        f"This pipeline's SHAP values, in {explanation.unit} of {output_name!r}. A point is a row: blue where the "
        "column is low, orange where it is high, gray for a category, and a cross where it is missing.",
        swarm=serialize_beeswarm(explanation, max_columns=MAX_PANEL_COLUMNS, max_rows=max_rows),
    )


def _build_confusion_panel(result: PipelineResult) -> DetailPanel:
    confusion = np.array(result.confusion)
    support = confusion.sum(axis=1)
    class_indices = np.sort(np.argsort(-support, kind="stable")[:MAX_PANEL_CLASSES])
    classes = [result.classes[index] for index in class_indices]
    selection = np.ix_(class_indices, class_indices)
    title = "Confusion matrix"
    if len(classes) < len(confusion):
        title += f" of the {len(classes)} most frequent classes"
    displayed_counts = confusion[selection].round(COUNT_DECIMALS).tolist()
    return DetailPanel(
        f"{title}: true classes in rows, predicted classes in columns",
        headings=["", *classes],
        rows=[[label, *counts] for label, counts in zip(classes, displayed_counts, strict=True)],
        intensities=safe_divide(confusion, support[:, None])[selection],
    )


def _build_residuals_panel(result: PipelineResult) -> DetailPanel:
    residuals = {name: values.to_numpy() for name, values in pd.DataFrame(result.residuals).items()}
    means = summarize_errors_by_bin(residuals["actual"], residuals["predicted"], residuals.get("weight"))
    means = means.drop(columns="rows")
    return DetailPanel(
        "Errors by quantile bin of the predictions, in ascending order",
        headings=list(map(get_heading, means.columns)),
        rows=means.map(format_number).to_numpy().tolist(),
    )


ERROR_PANEL_BUILDERS: dict[ErrorPlot, Callable[[PipelineResult], DetailPanel]] = {
    ErrorPlot.CONFUSION: _build_confusion_panel,
    ErrorPlot.RESIDUALS: _build_residuals_panel,
}
