"""The figures and tables in each pipeline's result directory. If there is no result, they state the reason."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from foldwise.errors import Failure
from foldwise.inspection.shap_values import ShapExplanation
from foldwise.io.writers import write_summary_csv
from foldwise.model_selection.results import PipelineResult
from foldwise.report.plots.classification import plot_confusion_matrix
from foldwise.report.plots.figures import plot_message, render_figure, save_figure
from foldwise.report.plots.regression import plot_residuals
from foldwise.report.plots.shap_values import plot_beeswarm
from foldwise.tasks.base import ErrorPlot
from foldwise.tasks.registry import get_task
from foldwise.utils.files import write_bytes
from foldwise.utils.formatting import format_count
from foldwise.utils.frames import move_index_to_column


def _format_title(result: PipelineResult) -> str:
    if result.fitted_fold_count is None:
        return result.pipeline_name
    return f"{result.pipeline_name} (stopped after {format_count(result.fitted_fold_count, 'fold')})"


def _build_confusion_outputs(result: PipelineResult) -> tuple[Figure, pd.DataFrame]:
    confusion = np.array(result.confusion)
    figure = plot_confusion_matrix(confusion, result.classes, title=_format_title(result))
    table = pd.DataFrame(confusion, index=result.classes, columns=result.classes)
    return figure, move_index_to_column(table, "true class")


def _build_residual_outputs(result: PipelineResult) -> tuple[Figure, pd.DataFrame]:
    table = pd.DataFrame(result.residuals)
    arrays = {name: values.to_numpy() for name, values in table.items()}
    figure = plot_residuals(arrays["actual"], arrays["predicted"], arrays.get("weight"), title=_format_title(result))
    return figure, table


ERROR_OUTPUT_BUILDERS: dict[ErrorPlot, Callable[[PipelineResult], tuple[Figure, pd.DataFrame]]] = {
    ErrorPlot.CONFUSION: _build_confusion_outputs,
    ErrorPlot.RESIDUALS: _build_residual_outputs,
}


@functools.lru_cache(maxsize=16)
def _render_placeholder(message: str, *, is_generated: bool) -> bytes:
    """Return a PNG image of `message`. Most pipelines of a run with a `time_budget` may have the same one."""
    return render_figure(plot_message(message), "png", is_generated=is_generated)


def write_error_files(result: PipelineResult, *, figure_path: Path, table_path: Path) -> None:
    """Write the confusion matrix or the residuals of a pipeline, as a figure and as a CSV file."""
    if result.has_scores:
        build_outputs = ERROR_OUTPUT_BUILDERS[get_task(result.spec.task).error_plot]
        figure, table = build_outputs(result)
        save_figure(figure, figure_path, is_generated=result.is_generated)
    else:
        message = f"The pipeline has no scores: {result.reason}"
        write_bytes(figure_path, _render_placeholder(message, is_generated=result.is_generated))
        table = pd.DataFrame({result.status.value: [result.reason]})
    write_summary_csv(table_path, table, is_generated=result.is_generated)


def write_score_table(result: PipelineResult, path: Path) -> None:
    """Write a CSV file with one row per metric, holding its overall score and its score in each fold."""
    table = pd.DataFrame.from_dict(result.fold_scores, orient="index", dtype=float).add_prefix("fold_")
    table.insert(0, "overall", pd.Series(result.overall_scores, dtype=float))
    write_summary_csv(path, move_index_to_column(table, "metric"), is_generated=result.is_generated)


def write_shap_files(
    result: PipelineResult, explanation: ShapExplanation | Failure, *, figure_path: Path, table_path: Path
) -> None:
    """Write the beeswarm plot of a pipeline, and a CSV file of its feature importances."""
    if isinstance(explanation, Failure):
        reason = explanation.format_reason()
        write_bytes(figure_path, _render_placeholder(f"No SHAP values: {reason}", is_generated=result.is_generated))
        table = pd.DataFrame({"failed": [reason]})
    else:
        figure = plot_beeswarm(explanation, output_index=explanation.focus_index, title=result.pipeline_name)
        save_figure(figure, figure_path, is_generated=result.is_generated)
        table = move_index_to_column(explanation.compute_importance(), "column")
    write_summary_csv(table_path, table, is_generated=result.is_generated)
